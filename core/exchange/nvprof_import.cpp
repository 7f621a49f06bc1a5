// What nvprof -o and nvvp write: a table for each kind of CUPTI record, for one process.
#include "core/base/cupti_words.h"
#include "core/exchange/importers.h"

#include <algorithm>
#include <array>
#include <unordered_map>

namespace wg {
namespace {

using Item = TraceBuilder::Item;
using Place = TraceBuilder::Place;
using sql::Rows;

// runtimeCallNames and driverCallNames, which the build makes of CUPTI's headers.
#include <call_names.inc>

/// The blob that is CUPTI's CUpti_ActivityObjectKindId: a process and a thread, or a device, a
/// context and a stream.
class ObjectId {
public:
    explicit ObjectId(std::string_view blob) {
        blob.copy(reinterpret_cast<char*>(numbers_.data()), sizeof numbers_);
    }
    std::uint32_t pid() const { return numbers_[0]; }
    Place thread() const { return {.lane = numbers_[1]}; }
    Place stream() const { return {.device = static_cast<int>(numbers_[0]), .lane = numbers_[2]}; }

private:
    std::array<std::uint32_t, 3> numbers_{};
};

class NvprofImporter {
public:
    NvprofImporter(ForeignTables& tables, TraceBuilder& builder)
        : tables_(tables), builder_(builder) {}

    void run() {
        tables_.readTexts("StringTable", "_id_ value");
        builder_.recording.recordedBy = "nvprof";
        readDevices();
        readNames();
        readKernels();
        readCopiesAndMemsets();
        readCalls("RUNTIME", EventKind::RuntimeCall, runtimeCallNames);
        readCalls("DRIVER", EventKind::DriverCall, driverCallNames);
        readWaitsAndOverhead();
        readAllocations();
        readUnifiedMemory();
        readRanges();
        noteCounters();
    }

private:
    /// Visits the rows of one kind of record.
    void forEach(std::string_view kind, std::string_view columns,
                 const std::function<void(Rows&)>& visit) {
        tables_.forEach("CUPTI_ACTIVITY_KIND_" + std::string(kind), columns, visit);
    }

    void readDevices() {
        constexpr const char* columns =
            "id name computeCapabilityMajor computeCapabilityMinor numMultiprocessors "
            "coreClockRate globalMemorySize globalMemoryBandwidth l2CacheSize numMemcpyEngines "
            "maxWarpsPerMultiprocessor maxRegistersPerMultiprocessor "
            "maxSharedMemoryPerMultiprocessor maxThreadsPerBlock maxRegistersPerBlock "
            "maxSharedMemoryPerBlock";
        forEach("DEVICE", columns, [&](Rows& row) {
            Device& device = builder_.devices[row.take<int>()];
            device.name = tables_.takeText(row);
            withDeviceColumns(device.properties,
                              [&](auto&... properties) { row.read(properties...); });
            auto& rate = device.properties.memoryBytesPerSecond; // the column is in kB/s
            rate = std::clamp<std::int64_t>(rate, 0, INT64_MAX / 1000) * 1000;
        });
    }

    void readNames() {
        forEach("NAME", "objectKind objectId name", [&](Rows& row) {
            const auto kind = row.take();
            const ObjectId object(row.take<std::string_view>());
            const std::string name(tables_.takeText(row));
            if (kind == CUPTI_ACTIVITY_OBJECT_PROCESS) {
                process_ = {.pid = object.pid(), .executable = name};
            } else if (kind == CUPTI_ACTIVITY_OBJECT_THREAD) {
                builder_.trackNames[object.thread()] = name;
            } else if (kind == CUPTI_ACTIVITY_OBJECT_STREAM) {
                builder_.trackNames[object.stream()] = name;
            }
        });
    }

    void readKernels() {
        for (const char* kind : {"KERNEL", "CONCURRENT_KERNEL", "CDP_KERNEL"}) {
            forEach(kind, streamColumns + shapeColumns + "name", [&](Rows& row) {
                Item item = takeWork(row, EventKind::Kernel);
                item.shape = takeShape(row);
                item.name = tables_.takeText(row);
                builder_.add(item);
            });
        }
    }

    void readCopy(Rows& row) {
        Item item = takeWork(row, EventKind::Copy);
        item.value = row.take();
        item.name = cupti_words::directionOf(row.take());
        const auto from = row.take();
        const auto to = row.take();
        const auto flags = row.take();
        if (from == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE ||
            to == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE) {
            item.flags |= event_flags::pageable;
        }
        if ((flags & CUPTI_ACTIVITY_FLAG_MEMCPY_ASYNC) != 0) {
            item.flags |= event_flags::asynchronous;
        }
        builder_.add(item);
    }

    void readCopiesAndMemsets() {
        for (const char* kind : {"MEMCPY", "MEMCPY2"}) { // the second is between GPUs
            forEach(kind, streamColumns + "bytes copyKind srcKind dstKind flags",
                    [&](Rows& row) { readCopy(row); });
        }
        forEach("MEMSET", streamColumns + "bytes", [&](Rows& row) {
            Item item = takeWork(row, EventKind::Memset, "Memset");
            row.read(item.value);
            builder_.add(item);
        });
    }

    void readCalls(const char* table, EventKind kind,
                   const std::map<std::int64_t, std::string_view>& names) {
        constexpr const char* columns =
            "cbid start end processId threadId correlationId returnValue";
        forEach(table, columns, [&](Rows& row) {
            const auto name = names.find(row.take());
            Item item{.kind = kind,
                      .name = cupti_words::plainCallName(name == names.end() ? "" : name->second)};
            row.read(item.start, item.end, process_.pid, item.place.lane, item.correlation,
                     item.value);
            if (cupti_words::isFailure(item.value)) {
                item.flags = event_flags::failed;
            }
            builder_.add(item);
        });
    }

    void readWaitsAndOverhead() {
        std::map<std::int64_t, int> deviceOfContext;
        forEach("CONTEXT", "contextId deviceId", [&](Rows& row) {
            const auto context = row.take();
            deviceOfContext[context] = row.take<int>();
        });
        forEach("SYNCHRONIZATION", "type contextId start end correlationId", [&](Rows& row) {
            Item item{.kind = EventKind::Synchronization,
                      .name = cupti_words::describeWait(row.take())};
            item.place.device = deviceOfContext[row.take()];
            row.read(item.start, item.end, item.correlation);
            builder_.add(item);
        });
        forEach("OVERHEAD", "overheadKind start end", [&](Rows& row) {
            Item item{.kind = EventKind::Overhead,
                      .name = cupti_words::describeOverhead(row.take())};
            row.read(item.start, item.end);
            builder_.add(item);
        });
    }

    /// A row is an allocation's whole life. One that was never freed has no end.
    void readAllocations() {
        forEach("MEMORY", "memoryKind deviceId bytes start end", [&](Rows& row) {
            const auto kind = row.take();
            if (kind != CUPTI_ACTIVITY_MEMORY_KIND_DEVICE &&
                kind != CUPTI_ACTIVITY_MEMORY_KIND_ARRAY) {
                return;
            }
            const Place gpu{.device = row.take<int>()};
            const auto bytes = row.take();
            const auto start = row.take();
            const auto end = row.take();
            builder_.add(allocationItem(gpu, start, bytes));
            if (end > start) {
                builder_.add(releaseItem(gpu, end, bytes));
            }
        });
    }

    void readUnifiedMemory() {
        constexpr const char* columns = "counterKind srcId dstId start end value";
        forEach("UNIFIED_MEMORY_COUNTER", columns, [&](Rows& row) {
            const auto counter = row.take();
            const Place from{.device = row.take<int>()};
            const Place to{.device = row.take<int>()};
            Item item{};
            switch (counter) {
            case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD:
                item = {.kind = EventKind::Migration, .place = to, .name = "Migration HtoD"};
                break;
            case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH:
                item = {.kind = EventKind::Migration, .place = from, .name = "Migration DtoH"};
                break;
            case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT:
                item = {.kind = EventKind::PageFault, .place = from, .name = "GPU page faults"};
                break;
            default: return;
            }
            row.read(item.start, item.end, item.value);
            builder_.add(item);
        });
    }

    /// A row of the MARKER table: a mark, or one end of a range.
    struct Marker {
        std::int64_t flags = 0;
        std::int64_t id = 0;
        Item item{.kind = EventKind::Range}; ///< It lasts no time.

        bool isMark() const { return (flags & CUPTI_ACTIVITY_FLAG_MARKER_INSTANTANEOUS) != 0; }
        bool isStart() const { return (flags & CUPTI_ACTIVITY_FLAG_MARKER_START) != 0; }
    };

    Marker takeMarker(Rows& row) const {
        Marker marker;
        row.read(marker.flags, marker.id, marker.item.start);
        marker.item.end = marker.item.start;
        marker.item.place = ObjectId(row.take<std::string_view>()).thread();
        marker.item.name = tables_.takeText(row);
        marker.item.domain = tables_.takeText(row);
        return marker;
    }

    void addRange(const Marker& start, Nanoseconds end, std::uint32_t flags) {
        Item range = start.item;
        range.end = end;
        range.flags = flags;
        builder_.add(range);
    }

    /// A range is two rows with one id, in either order. Only its start has the name.
    void readRanges() {
        std::unordered_map<std::int64_t, Marker> unpaired;
        forEach("MARKER", "flags id timestamp objectId name domain", [&](Rows& row) {
            const Marker marker = takeMarker(row);
            if (marker.isMark()) {
                builder_.add(marker.item);
                return;
            }
            const auto [other, isFirst] = unpaired.try_emplace(marker.id, marker);
            if (isFirst) {
                return;
            }
            if (marker.isStart()) {
                addRange(marker, other->second.item.end, 0);
            } else {
                addRange(other->second, marker.item.end, 0);
            }
            unpaired.erase(other);
        });
        for (const auto& [id, marker] : unpaired) {
            if (marker.isStart()) {
                addRange(marker, std::max(marker.item.start, builder_.latest()),
                         event_flags::unfinished);
            }
        }
    }

    void noteCounters() {
        bool hasCounters = false;
        for (const char* kind : {"METRIC", "EVENT", "METRIC_INSTANCE", "EVENT_INSTANCE"}) {
            forEach(kind, "id", [&](Rows&) { hasCounters = true; });
        }
        if (hasCounters) {
            builder_.recording.notes.emplace_back(
                "Only the file's timeline is imported, not its metrics. nvprof replayed the "
                "kernels for those, which stretched the gaps between them.");
        }
    }

    ForeignTables& tables_;
    TraceBuilder& builder_;
    Process& process_ = builder_.processes[0];
};

} // namespace

void importNvprof(ForeignTables& tables, TraceBuilder& builder) {
    NvprofImporter(tables, builder).run();
}

} // namespace wg
