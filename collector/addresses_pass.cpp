// Lane addresses, through the Sanitizer API. It needs no hardware counters, and so no permission.
#include "collector/address_summary.h"
#include "collector/launch_calls.h"
#include "collector/libraries.h"
#include "collector/module_patcher.h"

#include <cupti_driver_cbid.h>

#include <shared_mutex>
#include <utility>

namespace wg::collector {
namespace {

constexpr std::size_t clearedBytes = offsetof(AddressTable, patterns);

static_assert(+SANITIZER_CBID_DRIVER_API_cuLaunchKernelEx ==
                  +CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx,
              "both libraries number the driver's functions alike");

class AddressRecorder {
public:
    void onCallback(Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id, const void* data) {
        if (domain == SANITIZER_CB_DOMAIN_RESOURCE) {
            return onResource(id, data);
        }
        if (domain == SANITIZER_CB_DOMAIN_DRIVER_API) {
            return onCall(id, *static_cast<const Sanitizer_CallbackData*>(data));
        }
        const std::scoped_lock lock(mutex_);
        if (domain == SANITIZER_CB_DOMAIN_LAUNCH) {
            const auto& launch = *static_cast<const Sanitizer_LaunchData*>(data);
            return id == SANITIZER_CBID_LAUNCH_BEGIN ? beginLaunch(launch)
                                                     : collect(launch.hStream);
        }
        if (id == SANITIZER_CBID_GRAPHS_NODE_LAUNCH_BEGIN) {
            const auto& node = *static_cast<const Sanitizer_GraphNodeLaunchData*>(data);
            if (node.nodeType == CU_GRAPH_NODE_TYPE_KERNEL) {
                attachNode(node.launchData,
                           node.isGraphUpload != 0 ? nullptr : recognise(node.launchData, true));
            }
        } else if (const auto& graph = *static_cast<const Sanitizer_GraphLaunchData*>(data);
                   graph.isGraphUpload == 0) {
            lastNodes_.erase(std::this_thread::get_id());
            if (id == SANITIZER_CBID_GRAPHS_LAUNCH_END) {
                return collect(graph.hStream);
            }
            for (const auto* node : Collector::instance().tracker().graphLaunch()) {
                prepare(*node, graph.context, graph.hStream);
            }
        }
    }

private:
    /// The calling thread's launch call. One that changes a module keeps all others out until it
    /// has returned.
    struct Call {
        std::string_view wantedSymbol;
        std::shared_lock<std::shared_mutex> amongOthers;
        std::unique_lock<std::shared_mutex> alone;
    };

    static Call& currentCall() {
        thread_local Call call;
        return call;
    }

    struct Context {
        std::vector<void*> spareTables;
        void* pinnedCopy = nullptr;
    };

    /// A wanted launch of the calling thread that has its table and has not been read yet.
    struct Run {
        const WantedLaunch* wanted;
        CUcontext context;
        void* table;
        AddressTable::Header header;
        CUmodule module = nullptr;
    };

    void onResource(Sanitizer_CallbackId id, const void* data) {
        if (id == SANITIZER_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
            auto* const context = static_cast<const Sanitizer_ResourceContextData*>(data)->context;
            patcher_.forget(context);
            const std::scoped_lock lock(mutex_);
            contexts_.erase(context);
        } else if (const auto& module = *static_cast<const Sanitizer_ResourceModuleData*>(data);
                   id == SANITIZER_CBID_RESOURCE_MODULE_LOADED) {
            patcher_.load(module, currentCall().wantedSymbol);
        } else {
            patcher_.unload(module.module);
        }
    }

    /// Patched code is slow even when it counts nothing, so a module is patched only while that is
    /// needed.
    void onCall(Sanitizer_CallbackId id, const Sanitizer_CallbackData& data) {
        Call& call = currentCall() = {};
        CUdevice device = 0;
        if (data.callbackSite != SANITIZER_API_ENTER ||
            WG_DRIVER_TRY(cuCtxGetDevice, &device) != CUDA_SUCCESS) {
            return;
        }
        const auto launch = readLaunchCall(id, data.functionParams).value();
        if (launch.isCaptured()) {
            return;
        }
        // The Sanitizer API's name is garbage for cuLaunchKernelEx, and older drivers cannot give
        // one.
        const bool isNamed = id == SANITIZER_CBID_DRIVER_API_cuLaunchKernel && data.symbolName;
        const std::string_view symbol = isNamed ? data.symbolName : launch.symbol();
        if (Collector::instance().tracker().wantsNext(device, symbol, launch.grid, launch.block)) {
            call = {.wantedSymbol = symbol, .alone = std::unique_lock(gate_)};
            patcher_.patch(data.context, symbol);
            const std::scoped_lock lock(mutex_);
            provide(data.context);
        } else if (patcher_.canUnpatch(data.context, symbol)) {
            call.alone = std::unique_lock(gate_);
            patcher_.unpatch(data.context, symbol);
        } else {
            call.amongOthers = std::shared_lock(gate_);
        }
    }

    static const WantedLaunch* recognise(const Sanitizer_LaunchData& launch, bool inGraph) {
        return Collector::instance().tracker().launch(
            launch.device, launch.functionName ? launch.functionName : "",
            {launch.gridDim_x, launch.gridDim_y, launch.gridDim_z},
            {launch.blockDim_x, launch.blockDim_y, launch.blockDim_z}, inGraph);
    }

    void beginLaunch(const Sanitizer_LaunchData& launch) {
        const auto* wanted = recognise(launch, false);
        if (wanted) {
            prepare(*wanted, launch.context, launch.hStream);
        }
        const Run* run = claimRun(launch, wanted);
        attach(launch, run ? run->table : nullptr);
    }

    void attachNode(const Sanitizer_LaunchData& launch, const WantedLaunch* wanted) {
        void*& last = lastNodes_[std::this_thread::get_id()];
        if (Run* run = claimRun(launch, wanted)) {
            run->header.isGraphNode = true;
            run->header.gridId = launch.gridId;
            run->header.earlierNode = static_cast<AddressTable*>(std::exchange(last, run->table));
            WG_SANITIZER(sanitizerMemcpyHostToDeviceAsync, run->table, &run->header,
                         sizeof run->header, launch.hStream);
        }
        attach(launch, last);
    }

    /// With at least one spare table.
    Context& provide(CUcontext handle) {
        Context& context = contexts_[handle];
        if (!context.pinnedCopy) { // the Sanitizer API copies into pinned memory only
            WG_SANITIZER(sanitizerAllocHost, handle, &context.pinnedCopy, sizeof(AddressTable));
        }
        if (void* table = nullptr; context.spareTables.empty()) {
            WG_SANITIZER(sanitizerAlloc, handle, &table, sizeof(AddressTable));
            context.spareTables.push_back(table);
        }
        return context;
    }

    void prepare(const WantedLaunch& wanted, CUcontext context, Sanitizer_StreamHandle stream) {
        auto& spares = provide(context).spareTables;
        void* const table = spares.back();
        spares.pop_back();
        AddressTable::Header header{wanted.blockStride};
        WG_SANITIZER(sanitizerMemset, table, 0, clearedBytes, stream);
        WG_SANITIZER(sanitizerMemcpyHostToDeviceAsync, table, &header, sizeof header, stream);
        WG_SANITIZER(sanitizerStreamSynchronize, stream);
        runs_.emplace(std::this_thread::get_id(), Run{&wanted, context, table, header});
    }

    Run* claimRun(const Sanitizer_LaunchData& launch, const WantedLaunch* wanted) {
        for (auto& [thread, run] : runs_) {
            if (run.wanted == wanted && patcher_.isPatched(launch.module)) {
                run.module = launch.module;
                return &run;
            }
        }
        return nullptr;
    }

    /// Every launch of patched code needs its data set, even to nothing, or the patch faults the
    /// target.
    void attach(const Sanitizer_LaunchData& launch, void* table) const {
        if (patcher_.isPatched(launch.module)) {
            WG_SANITIZER(sanitizerSetLaunchCallbackData, launch.hLaunch, launch.function,
                         launch.hStream, table);
        }
    }

    void collect(Sanitizer_StreamHandle stream) {
        while (auto entry = runs_.extract(std::this_thread::get_id())) {
            const Run& run = entry.mapped();
            WG_SANITIZER(sanitizerStreamSynchronize, stream);
            if (run.module) {
                read(run, stream);
            }
            contexts_[run.context].spareTables.push_back(run.table);
        }
    }

    void read(const Run& run, Sanitizer_StreamHandle stream) {
        auto& copy = *static_cast<AddressTable*>(contexts_.at(run.context).pinnedCopy);
        WG_SANITIZER(sanitizerMemcpyDeviceToHost, &copy, run.table, clearedBytes, stream);
        if (const auto stored = std::min(copy.header.stored, AddressTable::slotCount); stored > 0) {
            WG_SANITIZER(sanitizerMemcpyDeviceToHost, &copy, run.table,
                         clearedBytes + stored * sizeof(StoredPattern), stream);
        }

        const auto sites = summarize(copy);
        Collector::instance().write([&](capture::FrameWriter& frames) {
            auto lost = copy.header.lostAccesses;
            for (const auto& site : sites) {
                const std::string_view patterns(reinterpret_cast<const char*>(site.patterns.data()),
                                                site.patterns.size() * sizeof(LanePattern));
                if (const auto place =
                        patcher_.placeOf(site.pc, run.module, run.wanted->symbol, frames)) {
                    frames.add(capture::Access{run.wanted->launch, *place, site.kind,
                                               run.wanted->blockStride, site.totals,
                                               site.totalsIfCounting},
                               patterns);
                } else {
                    lost += site.totals.accesses;
                }
            }
            if (lost > 0) {
                frames.add(capture::Loss{
                    static_cast<std::uint32_t>(std::min<std::uint64_t>(lost, UINT32_MAX)),
                    frames.text("memory accesses")});
            }
        });
        Collector::instance().reportOutcome(*run.wanted);
    }

    ModulePatcher patcher_;
    std::shared_mutex gate_;
    std::recursive_mutex mutex_;
    std::map<CUcontext, Context> contexts_;
    std::multimap<std::thread::id, Run> runs_;
    std::map<std::thread::id, void*>
        lastNodes_; ///< The head of the list of tables of the graph being launched.
};

void SANITIZERAPI onCallback(void* recorder, Sanitizer_CallbackDomain domain,
                             Sanitizer_CallbackId id, const void* data) {
    guarded([&] { static_cast<AddressRecorder*>(recorder)->onCallback(domain, id, data); });
}

} // namespace

AtExit startAddressesPass() {
    if (Collector::instance().tracker().wanted().empty()) {
        return {};
    }
    Sanitizer_SubscriberHandle subscriber = nullptr;
    WG_SANITIZER(sanitizerSubscribe, &subscriber, onCallback, new AddressRecorder);
    const auto enable = [&](Sanitizer_CallbackDomain domain,
                            const std::vector<Sanitizer_CallbackId>& ids) {
        for (const auto id : ids) {
            WG_SANITIZER(sanitizerEnableCallback, 1, subscriber, domain, id);
        }
    };
    enable(SANITIZER_CB_DOMAIN_RESOURCE,
           {SANITIZER_CBID_RESOURCE_MODULE_LOADED, SANITIZER_CBID_RESOURCE_MODULE_UNLOAD_STARTING,
            SANITIZER_CBID_RESOURCE_CONTEXT_DESTROY_STARTING});
    enable(SANITIZER_CB_DOMAIN_DRIVER_API, launchCallIds());
    enable(SANITIZER_CB_DOMAIN_LAUNCH, {SANITIZER_CBID_LAUNCH_BEGIN, SANITIZER_CBID_LAUNCH_END});
    enable(SANITIZER_CB_DOMAIN_GRAPHS,
           {SANITIZER_CBID_GRAPHS_LAUNCH_BEGIN, SANITIZER_CBID_GRAPHS_NODE_LAUNCH_BEGIN,
            SANITIZER_CBID_GRAPHS_LAUNCH_END});
    return {};
}

} // namespace wg::collector
