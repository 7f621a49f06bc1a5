// What nvprof -o and nvvp write: a table for each kind of CUPTI record, for one process.
#include "core/capture/cupti_words.h"
#include "core/exchange/importers.h"

#include <cstring>

namespace wg {
namespace {

using Item = TraceBuilder::Item;
using sql::Rows;

#include "call_names.inc"

std::string tableOf(std::string_view kind) {
    return "CUPTI_ACTIVITY_KIND_" + std::string(kind);
}

/// A process and a thread, or a device, a context and a stream.
std::array<std::uint32_t, 3> takeObject(Rows& row) {
    std::array<std::uint32_t, 3> ids{};
    row.take<std::string_view>().copy(reinterpret_cast<char*>(ids.data()), sizeof ids);
    return ids;
}

class NvprofImporter {
public:
    NvprofImporter(ForeignTables& tables, TraceBuilder& builder)
        : tables_(tables), builder_(builder) {}

    void run() {
        tables_.readTexts("StringTable", "_id_ value");
        builder_.recording.recordedBy = "nvprof";
        readDevices();
        readNames();
        readWork();
        readCalls("RUNTIME", EventKind::RuntimeCall, runtimeCallNames);
        readCalls("DRIVER", EventKind::DriverCall, driverCallNames);
        readWaitsAndOverhead();
        readMemory();
        readRanges();
        bool hasCounters = false;
        for (const char* kind : {"METRIC", "EVENT", "METRIC_INSTANCE", "EVENT_INSTANCE"}) {
            forEach(kind, "id", [&](Rows&) { hasCounters = true; });
        }
        if (hasCounters) {
            builder_.recording.notes.emplace_back(
                "Only the file's timeline is imported, not its metrics. nvprof "
                "replayed the kernels for those, which stretched the gaps between them.");
        }
    }

private:
    void forEach(std::string_view kind, std::string_view columns,
                 const std::function<void(Rows&)>& visit) {
        tables_.forEach(tableOf(kind), columns, visit);
    }

    void readDevices() {
        forEach("DEVICE",
                "id name computeCapabilityMajor computeCapabilityMinor numMultiprocessors "
                "coreClockRate "
                "globalMemorySize globalMemoryBandwidth l2CacheSize numMemcpyEngines "
                "maxWarpsPerMultiprocessor "
                "maxRegistersPerMultiprocessor maxSharedMemoryPerMultiprocessor maxThreadsPerBlock "
                "maxRegistersPerBlock maxSharedMemoryPerBlock",
                [&](Rows& row) {
                    Device& device = builder_.devices[row.take<int>()];
                    device.name = tables_.takeText(row);
                    withDeviceColumns(device.properties,
                                      [&](auto&... properties) { row.read(properties...); });
                    auto& kilobytes = device.properties.memoryBytesPerSecond;
                    kilobytes = std::clamp<std::int64_t>(kilobytes, 0, INT64_MAX / 1000) * 1000;
                });
    }

    void readNames() {
        forEach("NAME", "objectKind objectId name", [&](Rows& row) {
            const auto kind = row.take();
            const auto ids = takeObject(row);
            const std::string name(tables_.takeText(row));
            if (kind == CUPTI_ACTIVITY_OBJECT_PROCESS) {
                process_ = {.pid = ids[0], .executable = name};
            }
            if (kind == CUPTI_ACTIVITY_OBJECT_THREAD) {
                builder_.trackNames[{0, -1, ids[1]}] = name;
            }
            if (kind == CUPTI_ACTIVITY_OBJECT_STREAM) {
                builder_.trackNames[{0, static_cast<int>(ids[0]), ids[2]}] = name;
            }
        });
    }

    void readWork() {
        for (const char* kind : {"KERNEL", "CONCURRENT_KERNEL", "CDP_KERNEL"}) {
            forEach(kind, streamColumns + shapeColumns + "name", [&](Rows& row) {
                Item item = takeWork(row, EventKind::Kernel);
                item.shape = takeShape(row);
                item.name = tables_.takeText(row);
                builder_.add(item);
            });
        }
        for (const char* kind : {"MEMCPY", "MEMCPY2"}) {
            forEach(kind, streamColumns + "bytes copyKind srcKind dstKind flags", [&](Rows& row) {
                Item item = takeWork(row, EventKind::Copy);
                std::int64_t direction = 0, from = 0, to = 0, flags = 0;
                row.read(item.value, direction, from, to, flags);
                item.name = capture::directionOf(direction);
                if (from == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE ||
                    to == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE) {
                    item.flags |= event_flags::pageable;
                }
                if ((flags & CUPTI_ACTIVITY_FLAG_MEMCPY_ASYNC) != 0) {
                    item.flags |= event_flags::asynchronous;
                }
                builder_.add(item);
            });
        }
        forEach("MEMSET", streamColumns + "bytes", [&](Rows& row) {
            Item item = takeWork(row, EventKind::Memset, "Memset");
            row.read(item.value);
            builder_.add(item);
        });
    }

    void readCalls(const char* table, EventKind kind,
                   const std::map<std::int64_t, std::string_view>& names) {
        forEach(
            table, "cbid start end processId threadId correlationId returnValue", [&](Rows& row) {
                const auto name = names.find(row.take());
                Item item{.kind = kind,
                          .name = capture::plainCallName(name == names.end() ? "" : name->second)};
                row.read(item.start, item.end, process_.pid, item.place.lane, item.correlation,
                         item.value);
                item.flags = capture::isFailure(item.value) ? event_flags::failed : 0;
                builder_.add(item);
            });
    }

    void readWaitsAndOverhead() {
        std::map<std::int64_t, int> deviceOfContext;
        forEach("CONTEXT", "contextId deviceId",
                [&](Rows& row) { row.read(deviceOfContext[row.take()]); });
        forEach("SYNCHRONIZATION", "type contextId start end correlationId", [&](Rows& row) {
            Item item{.kind = EventKind::Synchronization,
                      .name = capture::describeWait(row.take())};
            item.place.device = deviceOfContext[row.take()];
            row.read(item.start, item.end, item.correlation);
            builder_.add(item);
        });
        forEach("OVERHEAD", "overheadKind start end", [&](Rows& row) {
            builder_.add({EventKind::Overhead,
                          {},
                          capture::describeOverhead(row.take()),
                          row.take(),
                          row.take()});
        });
    }

    void readMemory() {
        forEach("MEMORY", "memoryKind deviceId bytes start end", [&](Rows& row) {
            const auto kind = row.take();
            if (kind != CUPTI_ACTIVITY_MEMORY_KIND_DEVICE &&
                kind != CUPTI_ACTIVITY_MEMORY_KIND_ARRAY) {
                return;
            }
            const TraceBuilder::Place place{0, row.take<int>()};
            const auto bytes = row.take(), start = row.take(), end = row.take();
            builder_.add({EventKind::Allocation, place, "Allocation", start, start, bytes});
            if (end > start) {
                builder_.add({EventKind::Release, place, "Release", end, end, bytes});
            }
        });
        forEach("UNIFIED_MEMORY_COUNTER", "counterKind srcId dstId start end value",
                [&](Rows& row) {
                    const auto kind = row.take();
                    const int from = row.take<int>(), to = row.take<int>();
                    const auto add = [&](EventKind what, std::string_view name, int device) {
                        builder_.add({what, {0, device}, name, row.take(), row.take(), row.take()});
                    };
                    if (kind == CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD) {
                        add(EventKind::Migration, "Migration HtoD", to);
                    }
                    if (kind == CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH) {
                        add(EventKind::Migration, "Migration DtoH", from);
                    }
                    if (kind == CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT) {
                        add(EventKind::PageFault, "GPU page faults", from);
                    }
                });
    }

    /// A range is two rows with one id, in either order. Only its start has the name.
    void readRanges() {
        std::unordered_map<std::int64_t, Item> lone;
        forEach("MARKER", "flags id timestamp objectId name domain", [&](Rows& row) {
            const auto flags = row.take(), id = row.take(), time = row.take();
            const bool begins = (flags & CUPTI_ACTIVITY_FLAG_MARKER_START) != 0;
            const Item item{.kind = EventKind::Range,
                            .place = {0, -1, takeObject(row)[1]},
                            .name = tables_.takeText(row),
                            .start = time,
                            .end = time,
                            .flags = begins ? event_flags::unfinished : 0,
                            .domain = tables_.takeText(row)};
            if ((flags & CUPTI_ACTIVITY_FLAG_MARKER_INSTANTANEOUS) != 0) {
                return builder_.add(item);
            }
            const auto [other, isFirst] = lone.try_emplace(id, item);
            if (isFirst) {
                return;
            }
            Item range = begins ? item : other->second;
            range.end = begins ? other->second.end : time;
            range.flags = 0;
            builder_.add(range);
            lone.erase(other);
        });
        for (auto& [id, range] : lone) {
            range.end = std::max(range.start, builder_.latest());
            if (range.flags == event_flags::unfinished) {
                builder_.add(range);
            }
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
