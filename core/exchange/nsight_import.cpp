// What `nsys export --type sqlite` writes. Its tables of the environment and of the program's
// output can hold secrets, and are never read.
#include "core/base/text.h"
#include "core/capture/cupti_words.h"
#include "core/exchange/importers.h"

namespace wg {
namespace {

using Item = TraceBuilder::Item;
using sql::Rows;

constexpr int idBits = 24;
constexpr std::int64_t idMask = (1 << idBits) - 1;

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
        readWork();
        readHostEvents();
        readMemory();
        readRanges();
        readDevices();
        readNames();
    }

private:
    /// A global id has a thread in its lowest 24 bits, a process in the next 24, and the machine
    /// above them.
    TraceBuilder::Place takeThread(Rows& row) {
        const auto id = row.take();
        builder_.processes[id >> idBits].pid = id >> idBits & idMask;
        return {id >> idBits, -1, static_cast<std::uint32_t>(id & idMask)};
    }

    void forEachWork(std::string_view table, EventKind kind, const std::string& columns,
                     const std::function<void(Rows&, Item&)>& complete) {
        tables_.forEach(table, streamColumns + "globalPid " + columns, [&](Rows& row) {
            Item item = takeWork(row, kind);
            item.place.process = takeThread(row).process;
            complete(row, item);
            builder_.add(item);
        });
    }

    void readWork() {
        forEachWork("CUPTI_ACTIVITY_KIND_KERNEL", EventKind::Kernel,
                    shapeColumns + "graphNodeId demangledName mangledName shortName",
                    [&](Rows& row, Item& item) {
                        item.shape = takeShape(row);
                        row.read(item.value);
                        while (item.name.empty() && row.hasColumnsLeft()) {
                            item.name = tables_.takeText(row);
                        }
                    });
        forEachWork("CUPTI_ACTIVITY_KIND_MEMCPY", EventKind::Copy, "bytes copyKind srcKind dstKind",
                    [](Rows& row, Item& item) {
                        constexpr int firstMigration = 11, pageable = 0;
                        constexpr std::array migrations{"HtoD", "DtoH", "DtoD"};
                        std::optional<std::int64_t> from, to;
                        int kind = 0;
                        row.read(item.value, kind, from, to);
                        const bool migrates = kind >= firstMigration &&
                                              kind - firstMigration < std::ssize(migrations);
                        item.name = migrates ? migrations.at(kind - firstMigration)
                                             : capture::directionOf(kind);
                        item.flags = migrates                             ? event_flags::migration
                                     : from == pageable || to == pageable ? event_flags::pageable
                                                                          : 0;
                    });
        forEachWork("CUPTI_ACTIVITY_KIND_MEMSET", EventKind::Memset, "bytes",
                    [](Rows& row, Item& item) {
                        item.name = "Memset";
                        row.read(item.value);
                    });
        forEachWork("CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", EventKind::Synchronization, "syncType",
                    [](Rows& row, Item& item) {
                        item.name = capture::describeWait(row.take());
                        item.place.lane = 0;
                    });
        std::uint64_t graphs = 0;
        tables_.forEach("CUPTI_ACTIVITY_KIND_GRAPH_TRACE", "start", [&](Rows&) { ++graphs; });
        if (graphs > 0) {
            builder_.recording.notes.push_back("The file lacks the kernels of " +
                                               counted(graphs, "graph launch", "graph launches") +
                                               ", so the GPU looks idle during them. Record with "
                                               "nsys profile --cuda-graph-trace=node.");
        }
    }

    void readHostEvents() {
        tables_.forEach("CUPTI_ACTIVITY_KIND_RUNTIME",
                        "nameId globalTid start end returnValue correlationId", [&](Rows& row) {
                            const auto name = capture::plainCallName(tables_.takeText(row));
                            Item item{name.starts_with("cuda") ? EventKind::RuntimeCall
                                                               : EventKind::DriverCall,
                                      takeThread(row), name};
                            row.read(item.start, item.end, item.value, item.correlation);
                            item.flags = capture::isFailure(item.value) ? event_flags::failed : 0;
                            builder_.add(item);
                        });
        for (const char* table : {"CUPTI_ACTIVITY_KIND_OVERHEAD", "PROFILER_OVERHEAD"}) {
            tables_.forEach(table, "globalTid nameId start end", [&](Rows& row) {
                builder_.add({EventKind::Overhead,
                              {takeThread(row).process},
                              tables_.takeText(row),
                              row.take(),
                              row.take()});
            });
        }
        for (const auto& [table, name, library] : {std::tuple{"CUBLAS_EVENTS", "nameId", "cuBLAS"},
                                                   {"CUDNN_EVENTS", "nameId", "cuDNN"},
                                                   {"MPI_P2P_EVENTS", "textId", "MPI"},
                                                   {"MPI_COLLECTIVES_EVENTS", "textId", "MPI"},
                                                   {"MPI_START_WAIT_EVENTS", "textId", "MPI"},
                                                   {"MPI_OTHER_EVENTS", "textId", "MPI"}}) {
            tables_.forEach(table, std::string("globalTid ") + name + " start end", [&](Rows& row) {
                builder_.add({EventKind::Range, takeThread(row), tables_.takeText(row), row.take(),
                              row.take(), 0, 0, event_flags::notNvtx, library});
            });
        }
    }

    void readMemory() {
        constexpr int device = 2, array = 3;
        tables_.forEach(
            "CUDA_GPU_MEMORY_USAGE_EVENTS",
            "memKind memoryOperationType globalPid deviceId start bytes", [&](Rows& row) {
                if (const auto kind = row.take(); kind != device && kind != array) {
                    return;
                }
                const bool allocates = row.take() == 0;
                const TraceBuilder::Place place{takeThread(row).process, row.take<int>()};
                const auto time = row.take();
                builder_.add({allocates ? EventKind::Allocation : EventKind::Release, place,
                              allocates ? "Allocation" : "Release", time, time, row.take()});
            });
        tables_.forEach("CUDA_UM_GPU_PAGE_FAULT_EVENTS",
                        "globalPid deviceId start end numberOfPageFaults", [&](Rows& row) {
                            builder_.add({EventKind::PageFault,
                                          {takeThread(row).process, row.take<int>()},
                                          "GPU page faults",
                                          row.take(),
                                          row.take(),
                                          row.take()});
                        });
    }

    void readRanges() {
        enum Type { Mark = 34, ThreadName = 39, PushPop = 59, StartEnd = 60, DomainName = 75 };
        std::map<std::pair<std::int64_t, std::int64_t>, std::string> domains;
        const auto forEachEvent =
            [&](const std::function<void(std::int64_t, Item&, std::string&)>& visit) {
                tables_.forEach("NVTX_EVENTS", "eventType globalTid domainId text textId start end",
                                [&](Rows& row) {
                                    const auto type = row.take();
                                    Item item{EventKind::Range, takeThread(row)};
                                    std::string& domain = domains[{item.place.process, row.take()}];
                                    const auto text = row.take<std::string_view>(),
                                               registered = tables_.takeText(row);
                                    item.name = text.empty() ? registered : text;
                                    item.start = row.take();
                                    const auto end = row.take<std::optional<Nanoseconds>>();
                                    if (!end && type != Mark) {
                                        item.flags = event_flags::unfinished;
                                    }
                                    item.end = end.value_or(
                                        type == Mark ? item.start
                                                     : std::max(item.start, builder_.latest()));
                                    visit(type, item, domain);
                                });
            };
        forEachEvent([&](std::int64_t type, const Item& item, std::string& domain) {
            if (type == DomainName) {
                domain = item.name;
            }
            if (type == ThreadName) {
                builder_.trackNames[item.place] = item.name;
            }
        });
        forEachEvent([&](std::int64_t type, Item& item, const std::string& domain) {
            item.domain = domain;
            if (type == Mark || type == PushPop || type == StartEnd) {
                builder_.add(item);
            }
        });
    }

    std::vector<std::int64_t> processesWithPid(std::int64_t pid) const {
        std::vector<std::int64_t> found;
        for (const auto& [id, process] : builder_.processes) {
            if (process.pid == pid) {
                found.push_back(id);
            }
        }
        return found;
    }

    void readDevices() {
        tables_.forEach("TARGET_INFO_GPU",
                        "id cuDevice name computeMajor computeMinor smCount clockRate totalMemory "
                        "memoryBandwidth "
                        "l2CacheSize asyncEngines maxWarpsPerSm maxRegistersPerSm maxShmemPerSm "
                        "maxThreadsPerBlock "
                        "maxRegistersPerBlock maxShmemPerBlock",
                        [&](Rows& row) {
                            const int id = row.take<int>();
                            if (const auto ordinal = row.take<std::optional<int>>()) {
                                for (const auto& [process, known] : builder_.processes) {
                                    builder_.deviceNumbers[{process, *ordinal}] = id;
                                }
                            }
                            Device& device = builder_.devices[id];
                            row.read(device.name);
                            withDeviceColumns(device.properties, [&](auto&... properties) {
                                row.read(properties...);
                            });
                            device.properties.clockKilohertz /= 1000;
                        });
        tables_.forEach("TARGET_INFO_CUDA_DEVICE", "gpuId cudaId pid", [&](Rows& row) {
            const int id = row.take<int>(), ordinal = row.take<int>();
            for (const auto process : processesWithPid(row.take())) {
                builder_.deviceNumbers[{process, ordinal}] = id;
            }
        });
    }

    void readNames() {
        tables_.forEach("ThreadNames", "globalTid nameId", [&](Rows& row) {
            const auto thread = takeThread(row);
            builder_.trackNames.try_emplace(thread, tables_.takeText(row));
        });
        tables_.forEach("PROCESSES", "globalPid name", [&](Rows& row) {
            row.read(builder_.processes[takeThread(row).process].executable);
        });
        tables_.forEach("MPI_RANKS", "globalTid rank", [&](Rows& row) {
            row.read(builder_.processes[takeThread(row).process].rank);
        });
        tables_.forEach(
            "TARGET_INFO_NVTX_CUDA_STREAM", "name deviceId streamId processId", [&](Rows& row) {
                const auto name = row.take<std::string>();
                TraceBuilder::Place stream{0, row.take<int>(), row.take<std::uint32_t>()};
                for (const auto process : processesWithPid(row.take())) {
                    stream.process = process;
                    builder_.trackNames[stream] = name;
                }
            });
    }

    ForeignTables& tables_;
    TraceBuilder& builder_;
};

} // namespace

void importNsight(ForeignTables& tables, TraceBuilder& builder) {
    NsightImporter(tables, builder).run();
}

} // namespace wg
