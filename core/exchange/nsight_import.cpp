// What `nsys export --type sqlite` writes. Its tables of the environment and of the program's
// output can hold secrets, and are never read.
#include "core/base/cupti_words.h"
#include "core/base/text.h"
#include "core/exchange/importers.h"

#include <algorithm>
#include <array>

namespace wg {
namespace {

using Item = TraceBuilder::Item;
using Place = TraceBuilder::Place;
using sql::Rows;

// A global id has a thread in its lowest 24 bits, a process in the next 24, and the machine above.
constexpr int idBits = 24;
constexpr std::int64_t idMask = (1 << idBits) - 1;

// The numbers below are from the ENUM_ tables of an export.

enum MemoryKind { PageableMemory = 0, DeviceMemory = 2, ArrayMemory = 3 };
enum MigrationKind { MigrationHtoD = 11, MigrationDtoH = 12, MigrationDtoD = 13 };
enum NvtxType { Mark = 34, ThreadName = 39, PushPop = 59, StartEnd = 60, DomainName = 75 };
constexpr int allocationOperation = 0;

/// A call whose stack was taken has a second row, of this class and with the same correlation.
constexpr int backtraceClass = 67;

/// A table of a library's calls, which become ranges on a row of their own.
struct LibraryTable {
    const char* table;
    const char* nameColumn;
    const char* library;
};
constexpr std::array libraryTables{LibraryTable{"CUBLAS_EVENTS", "nameId", "cuBLAS"},
                                   LibraryTable{"CUDNN_EVENTS", "nameId", "cuDNN"},
                                   LibraryTable{"MPI_P2P_EVENTS", "textId", "MPI"},
                                   LibraryTable{"MPI_COLLECTIVES_EVENTS", "textId", "MPI"},
                                   LibraryTable{"MPI_START_WAIT_EVENTS", "textId", "MPI"},
                                   LibraryTable{"MPI_OTHER_EVENTS", "textId", "MPI"}};

/// Nothing for a copy that the program made itself.
std::optional<std::string_view> directionOfMigration(int copyKind) {
    switch (copyKind) {
    case MigrationHtoD: return "HtoD";
    case MigrationDtoH: return "DtoH";
    case MigrationDtoD: return "DtoD";
    default: return std::nullopt;
    }
}

bool isSameCall(const Item& a, const Item& b) {
    return a.place == b.place && a.start == b.start && a.end == b.end && a.name == b.name;
}

class NsightImporter {
public:
    NsightImporter(ForeignTables& tables, TraceBuilder& builder)
        : tables_(tables), builder_(builder) {}

    void run() {
        tables_.readTexts("StringIds", "id value");
        builder_.recording.recordedBy = "Nsight Systems";
        builder_.keepsTimes = true; // so that they are the ones that Nsight Systems shows
        tables_.forEach("TARGET_INFO_SESSION_START_TIME", "utcEpochNs",
                        [&](Rows& row) { row.read(builder_.epoch); });
        readKernels();
        readCopies();
        readMemsetsAndWaits();
        noteUntracedGraphs();
        readCalls();
        readOverhead();
        readLibraryCalls();
        readAllocations();
        readPageFaults();
        // These need the latest time and the processes, which the events above have given.
        readRanges();
        readDevices();
        readNames();
    }

private:
    /// From a column with a global id. It makes the process known to the builder.
    Place takeThread(Rows& row) {
        const auto id = row.take();
        const auto process = id >> idBits;
        builder_.processes[process].pid = process & idMask;
        return {.process = process, .lane = static_cast<std::uint32_t>(id & idMask)};
    }

    /// From the columns globalPid and deviceId.
    Place takeGpu(Rows& row) {
        const auto process = takeThread(row).process;
        return {.process = process, .device = row.take<int>()};
    }

    /// `complete` reads the further `columns` of an event on a stream.
    void forEachWork(std::string_view table, EventKind kind, const std::string& columns,
                     const std::function<void(Rows&, Item&)>& complete) {
        tables_.forEach(table, streamColumns + "globalPid " + columns, [&](Rows& row) {
            Item item = takeWork(row, kind);
            item.place.process = takeThread(row).process;
            complete(row, item);
            builder_.add(item);
        });
    }

    void readKernels() {
        const auto complete = [&](Rows& row, Item& item) {
            item.shape = takeShape(row);
            row.read(item.value);
            while (item.name.empty() && row.hasColumnsLeft()) {
                item.name = tables_.takeText(row);
            }
        };
        forEachWork("CUPTI_ACTIVITY_KIND_KERNEL", EventKind::Kernel,
                    shapeColumns + "graphNodeId demangledName mangledName shortName", complete);
    }

    void readCopies() {
        const auto complete = [](Rows& row, Item& item) {
            int kind = 0;
            std::optional<int> from;
            std::optional<int> to;
            row.read(item.value, kind, from, to);
            if (const auto direction = directionOfMigration(kind)) {
                item.name = *direction;
                item.flags = event_flags::migration;
                return;
            }
            item.name = cupti_words::directionOf(kind);
            if (from == PageableMemory || to == PageableMemory) {
                item.flags = event_flags::pageable;
            }
        };
        forEachWork("CUPTI_ACTIVITY_KIND_MEMCPY", EventKind::Copy, "bytes copyKind srcKind dstKind",
                    complete);
    }

    void readMemsetsAndWaits() {
        forEachWork("CUPTI_ACTIVITY_KIND_MEMSET", EventKind::Memset, "bytes",
                    [](Rows& row, Item& item) {
                        item.name = "Memset";
                        row.read(item.value);
                    });
        forEachWork("CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", EventKind::Synchronization, "syncType",
                    [](Rows& row, Item& item) {
                        item.name = cupti_words::describeWait(row.take());
                        item.place.lane = 0;
                    });
    }

    void noteUntracedGraphs() {
        std::uint64_t graphs = 0;
        tables_.forEach("CUPTI_ACTIVITY_KIND_GRAPH_TRACE", "start", [&](Rows&) { ++graphs; });
        if (graphs > 0) {
            builder_.recording.notes.push_back(
                fmt::format("The file lacks the kernels of {}, so the GPU looks idle during them. "
                            "Record with nsys profile --cuda-graph-trace=node.",
                            counted(graphs, "graph launch", "graph launches")));
        }
    }

    /// Visits the rows of calls that are of the backtraces' class, or those that are not.
    void forEachCall(bool ofBacktraces, const std::function<void(const Item&)>& visit) {
        const auto read = [&](Rows& row) {
            const bool isBacktrace = row.take() == backtraceClass;
            if (isBacktrace != ofBacktraces) {
                return;
            }
            const auto name = cupti_words::plainCallName(tables_.takeText(row));
            Item call{.kind =
                          name.starts_with("cuda") ? EventKind::RuntimeCall : EventKind::DriverCall,
                      .place = takeThread(row),
                      .name = name};
            row.read(call.start, call.end, call.value, call.correlation);
            if (cupti_words::isFailure(call.value)) {
                call.flags = event_flags::failed;
            }
            visit(call);
        };
        tables_.forEach("CUPTI_ACTIVITY_KIND_RUNTIME",
                        "eventClass nameId globalTid start end returnValue correlationId", read);
    }

    /// A backtrace's row counts only if it is all that the file has of its call.
    void readCalls() {
        std::multimap<std::pair<Place, std::uint32_t>, Item> backtraces;
        forEachCall(true, [&](const Item& call) {
            backtraces.emplace(std::pair(call.place, call.correlation), call);
        });
        forEachCall(false, [&](const Item& call) {
            backtraces.erase({call.place, call.correlation});
            builder_.add(call);
        });
        for (const auto& [key, call] : backtraces) {
            builder_.add(call);
        }
    }

    void readOverhead() {
        for (const char* table : {"CUPTI_ACTIVITY_KIND_OVERHEAD", "PROFILER_OVERHEAD"}) {
            tables_.forEach(table, "globalTid nameId start end", [&](Rows& row) {
                Item item{.kind = EventKind::Overhead};
                item.place.process = takeThread(row).process;
                item.name = tables_.takeText(row);
                row.read(item.start, item.end);
                builder_.add(item);
            });
        }
    }

    void readLibraryCalls() {
        for (const LibraryTable& source : libraryTables) {
            std::optional<Item> previous;
            const auto columns = fmt::format("globalTid {} start end", source.nameColumn);
            tables_.forEach(source.table, columns, [&](Rows& row) {
                Item call{.kind = EventKind::Range,
                          .flags = event_flags::notNvtx,
                          .domain = source.library};
                call.place = takeThread(row);
                call.name = tables_.takeText(row);
                row.read(call.start, call.end);
                // A call such as MPI_Waitall has a row for each of its requests.
                if (!previous || !isSameCall(*previous, call)) {
                    builder_.add(call);
                }
                previous = call;
            });
        }
    }

    void readAllocations() {
        const auto read = [&](Rows& row) {
            const auto kind = row.take();
            if (kind != DeviceMemory && kind != ArrayMemory) {
                return;
            }
            const bool allocates = row.take() == allocationOperation;
            const Place gpu = takeGpu(row);
            const auto time = row.take();
            const auto bytes = row.take();
            if (allocates) {
                builder_.add(allocationItem(gpu, time, bytes));
            } else {
                builder_.add(releaseItem(gpu, time, bytes));
            }
        };
        tables_.forEach("CUDA_GPU_MEMORY_USAGE_EVENTS",
                        "memKind memoryOperationType globalPid deviceId start bytes", read);
    }

    void readPageFaults() {
        const auto read = [&](Rows& row) {
            Item item{
                .kind = EventKind::PageFault, .place = takeGpu(row), .name = "GPU page faults"};
            row.read(item.start, item.end, item.value);
            builder_.add(item);
        };
        tables_.forEach("CUDA_UM_GPU_PAGE_FAULT_EVENTS",
                        "globalPid deviceId start end numberOfPageFaults", read);
    }

    /// A row of NVTX_EVENTS: a range, a mark, or the name of a thread or a domain.
    struct NvtxEvent {
        std::int64_t type = 0;
        std::pair<std::int64_t, std::int64_t> domain; ///< The process, and its number for it.
        Item item{.kind = EventKind::Range};
    };

    NvtxEvent takeNvtxEvent(Rows& row) {
        NvtxEvent event{.type = row.take()};
        Item& item = event.item;
        item.place = takeThread(row);
        event.domain = {item.place.process, row.take()};
        const auto text = row.take<std::string_view>();
        const auto registeredText = tables_.takeText(row);
        item.name = text.empty() ? registeredText : text;
        item.start = row.take();
        if (const auto end = row.take<std::optional<Nanoseconds>>()) {
            item.end = *end;
        } else if (event.type == Mark) {
            item.end = item.start;
        } else {
            item.end = std::max(item.start, builder_.latest());
            item.flags = event_flags::unfinished;
        }
        return event;
    }

    /// In two rounds, since a domain's name may come after its ranges.
    void readRanges() {
        constexpr const char* columns = "eventType globalTid domainId text textId start end";
        std::map<std::pair<std::int64_t, std::int64_t>, std::string> domains;
        tables_.forEach("NVTX_EVENTS", columns, [&](Rows& row) {
            const NvtxEvent event = takeNvtxEvent(row);
            if (event.type == DomainName) {
                domains[event.domain] = event.item.name;
            } else if (event.type == ThreadName) {
                builder_.trackNames[event.item.place] = event.item.name;
            }
        });
        tables_.forEach("NVTX_EVENTS", columns, [&](Rows& row) {
            NvtxEvent event = takeNvtxEvent(row);
            if (event.type == Mark || event.type == PushPop || event.type == StartEnd) {
                event.item.domain = domains[event.domain];
                builder_.add(event.item);
            }
        });
    }

    /// There may be one on each machine.
    std::vector<std::int64_t> processesWithPid(std::int64_t pid) const {
        std::vector<std::int64_t> found;
        for (const auto& [id, process] : builder_.processes) {
            if (process.pid == pid) {
                found.push_back(id);
            }
        }
        return found;
    }

    void readDevice(Rows& row) {
        const int id = row.take<int>();
        // Older files have one CUDA ordinal for all processes.
        if (const auto ordinal = row.take<std::optional<int>>()) {
            for (const auto& [process, known] : builder_.processes) {
                builder_.deviceNumbers[{.process = process, .device = *ordinal}] = id;
            }
        }
        Device& device = builder_.devices[id];
        row.read(device.name);
        withDeviceColumns(device.properties, [&](auto&... properties) { row.read(properties...); });
        device.properties.clockKilohertz /= 1000; // the column is in hertz
    }

    void readDevices() {
        constexpr const char* columns =
            "id cuDevice name computeMajor computeMinor smCount clockRate totalMemory "
            "memoryBandwidth l2CacheSize asyncEngines maxWarpsPerSm maxRegistersPerSm "
            "maxShmemPerSm maxThreadsPerBlock maxRegistersPerBlock maxShmemPerBlock";
        tables_.forEach("TARGET_INFO_GPU", columns, [&](Rows& row) { readDevice(row); });
        tables_.forEach("TARGET_INFO_CUDA_DEVICE", "gpuId cudaId pid", [&](Rows& row) {
            const int id = row.take<int>();
            const int ordinal = row.take<int>();
            for (const auto process : processesWithPid(row.take())) {
                builder_.deviceNumbers[{.process = process, .device = ordinal}] = id;
            }
        });
    }

    void readNames() {
        tables_.forEach("ThreadNames", "globalTid nameId", [&](Rows& row) {
            const Place thread = takeThread(row);
            builder_.trackNames.try_emplace(thread, tables_.takeText(row)); // NVTX's name wins
        });
        tables_.forEach("PROCESSES", "globalPid name", [&](Rows& row) {
            Process& process = builder_.processes[takeThread(row).process];
            row.read(process.executable);
        });
        tables_.forEach("MPI_RANKS", "globalTid rank", [&](Rows& row) {
            Process& process = builder_.processes[takeThread(row).process];
            row.read(process.rank);
        });
        const auto nameStream = [&](Rows& row) {
            std::string name;
            Place stream;
            row.read(name, stream.device, stream.lane);
            for (const auto process : processesWithPid(row.take())) {
                stream.process = process;
                builder_.trackNames[stream] = name;
            }
        };
        tables_.forEach("TARGET_INFO_NVTX_CUDA_STREAM", "name deviceId streamId processId",
                        nameStream);
    }

    ForeignTables& tables_;
    TraceBuilder& builder_;
};

} // namespace

void importNsight(ForeignTables& tables, TraceBuilder& builder) {
    NsightImporter(tables, builder).run();
}

} // namespace wg
