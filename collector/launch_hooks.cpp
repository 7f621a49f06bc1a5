#include "collector/launch_hooks.h"

#include "collector/launch_calls.h"
#include "collector/libraries.h"

#include <cupti.h>
#include <cupti_pcsampling.h>
#include <cupti_profiler_target.h>
#include <cupti_target.h>

#include <atomic>
#include <set>
#include <shared_mutex>

namespace wg::collector {
namespace {

constexpr std::array<CUpti_CallbackId, 3> instantiations{
    CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiateWithFlags,
    CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiateWithParams,
    CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiateWithParams_ptsz};

class Hooks {
public:
    explicit Hooks(std::unique_ptr<Instrument> instrument) : instrument_(std::move(instrument)) {}

    void onCallback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
        if (domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_MODULE_LOADED) {
            return storeModule(*static_cast<const CUpti_ModuleResourceData*>(
                static_cast<const CUpti_ResourceData*>(data)->resourceDescriptor));
        }
        const bool isNewContext =
            domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED;
        if (domain == CUPTI_CB_DOMAIN_RESOURCE && !isNewContext &&
            id != CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
            return;
        }
        thread_local bool inside = false; // CUPTI launches kernels of its own from our calls
        if (std::exchange(inside, true)) {
            return;
        }
        guarded([&] {
            if (isNewContext) {
                return greet(static_cast<const CUpti_ResourceData*>(data)->context);
            }
            if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
                return release(static_cast<const CUpti_ResourceData*>(data)->context);
            }
            const auto& callback = *static_cast<const CUpti_CallbackData*>(data);
            if (std::ranges::count(instantiations, id) > 0) {
                return expectGraph(callback);
            }
            thread_local std::optional<Pending> pending;
            if (callback.callbackSite == CUPTI_API_ENTER) {
                pending = enter(readLaunchCall(id, callback.functionParams).value(), callback);
            } else if (auto call = std::exchange(pending, std::nullopt)) {
                leave(*call, callback);
            }
        });
        inside = false;
    }

private:
    /// A launch call in progress. A wanted one keeps all other launches out until it has finished.
    struct Pending {
        LaunchCall call;
        Bracket bracket;
        std::shared_lock<std::shared_mutex> amongOthers;
        std::unique_lock<std::shared_mutex> alone;
    };

    static void storeModule(const CUpti_ModuleResourceData& module) {
        Collector::instance().offerCubin({module.pCubin, module.cubinSize}, [&] {
            CUpti_GetCubinCrcParams crc{CUpti_GetCubinCrcParamsSize, module.cubinSize,
                                        module.pCubin};
            WG_CUPTI(cuptiGetCubinCrc, &crc);
            return static_cast<std::uint32_t>(crc.cubinCrc); // SASS metrics give only the low half
        });
    }

    void greet(CUcontext context) {
        std::uint32_t device = 0;
        WG_CUPTI(cuptiGetDeviceId, context, &device);
        if (std::ranges::none_of(
                Collector::instance().tracker().wanted(),
                [&](const WantedLaunch& wanted) { return wanted.key.device == device; })) {
            return;
        }
        const std::unique_lock lock(gate_);
        contexts_.insert(context);
        attempt([&] { instrument_->greet(context, device); });
    }

    void expectGraph(const CUpti_CallbackData& callback) {
        CUdevice device = 0;
        if (callback.callbackSite != CUPTI_API_ENTER ||
            WG_DRIVER_TRY(cuCtxGetDevice, &device) != CUDA_SUCCESS) {
            return;
        }
        const std::unique_lock lock(gate_);
        attempt([&] { instrument_->expectGraph(callback.context, device); });
    }

    std::optional<Pending> enter(const LaunchCall& call, const CUpti_CallbackData& callback) {
        CUdevice device = 0;
        if (failed_ || WG_DRIVER_TRY(cuCtxGetDevice, &device) != CUDA_SUCCESS ||
            call.isCaptured()) {
            return std::nullopt;
        }
        Pending pending{call, {callback.context, static_cast<std::uint32_t>(device)}};
        auto& collector = Collector::instance();
        auto& launches = pending.bracket.launches;
        if (call.isGraph) {
            launches = collector.tracker().graphLaunch();
        } else if (const auto* wanted = collector.tracker().launch(device, symbolOf(callback),
                                                                   call.grid, call.block)) {
            launches = {wanted};
        }

        if (call.isGraph && !instrument_->whyNotGraphs().empty()) {
            for (const auto* node : launches) {
                collector.reportOutcome(*node, instrument_->whyNotGraphs());
            }
            met_ += std::exchange(launches, {}).size();
        }
        if (launches.empty()) {
            pending.amongOthers = std::shared_lock(gate_);
            return pending;
        }
        pending.alone = std::unique_lock(gate_);
        const bool begun = attempt([&] {
            WG_DRIVER(cuCtxSynchronize);
            contexts_.insert(pending.bracket.context);
            instrument_->begin(pending.bracket);
        });
        return begun ? std::optional(std::move(pending)) : std::nullopt;
    }

    void leave(const Pending& pending, const CUpti_CallbackData& callback) {
        auto& collector = Collector::instance();
        const bool launched =
            *static_cast<const CUresult*>(callback.functionReturnValue) == CUDA_SUCCESS;
        if (!launched && !pending.call.isGraph) {
            collector.tracker().retract(pending.bracket.device, symbolOf(callback),
                                        pending.call.grid, pending.call.block);
        }
        if (pending.bracket.launches.empty()) {
            return;
        }
        attempt([&] {
            WG_DRIVER(cuCtxSynchronize);
            instrument_->end(pending.bracket);
            if (!launched) {
                return;
            }
            for (const auto* wanted : pending.bracket.launches) {
                collector.reportOutcome(*wanted);
            }
            met_ += pending.bracket.launches.size();
            if (met_ == collector.tracker().wanted().size()) {
                for (auto* context : std::exchange(contexts_, {})) {
                    instrument_->release(context);
                }
            }
        });
    }

    void release(CUcontext context) {
        const std::unique_lock lock(gate_);
        if (contexts_.erase(context) > 0) {
            instrument_->release(context);
        }
    }

    bool attempt(const std::function<void()>& work) {
        if (!failed_ && !guarded(work)) {
            failed_ = true;
        }
        return !failed_;
    }

    static std::string_view symbolOf(const CUpti_CallbackData& callback) {
        return callback.symbolName ? callback.symbolName : "";
    }

    std::unique_ptr<Instrument> instrument_;
    std::shared_mutex gate_;
    std::set<CUcontext> contexts_;
    std::atomic<std::size_t> met_ = 0;
    std::atomic<bool> failed_ = false;
};

void CUPTIAPI onCallback(void* hooks, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                         const void* data) {
    guarded([&] { static_cast<Hooks*>(hooks)->onCallback(domain, id, data); });
}

} // namespace

const WantedLaunch* Bracket::ownerOf(std::string_view function) const {
    if (!isGraph()) {
        return launches.front();
    }
    const auto node = std::ranges::find(launches, function, &WantedLaunch::symbol);
    return node == launches.end() ? nullptr : *node;
}

void hookLaunches(std::unique_ptr<Instrument> instrument) {
    if (Collector::instance().tracker().wanted().empty()) {
        return;
    }
    auto* const subscriber = subscribe(onCallback, new Hooks(std::move(instrument)));
    subscribeToLaunchCalls(subscriber);
    if (std::ranges::any_of(
            Collector::instance().tracker().wanted(),
            [](const WantedLaunch& wanted) { return wanted.key.graphLaunch != 0; })) {
        for (const auto id : instantiations) {
            WG_CUPTI(cuptiEnableCallback, 1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
        }
    }
    // The whole domain, not the two callbacks that we use: otherwise CUPTI 13.0 hands over the SASS
    // metrics of each thread's first launch only.
    WG_CUPTI(cuptiEnableDomain, 1, subscriber, CUPTI_CB_DOMAIN_RESOURCE);
}

void initializeProfiler() {
    CUpti_Profiler_Initialize_Params parameters{CUpti_Profiler_Initialize_Params_STRUCT_SIZE};
    WG_CUPTI(cuptiProfilerInitialize, &parameters);
}

const char* chipName(std::uint32_t device) {
    CUpti_Device_GetChipName_Params parameters{CUpti_Device_GetChipName_Params_STRUCT_SIZE, nullptr,
                                               device};
    WG_CUPTI(cuptiDeviceGetChipName, &parameters);
    return parameters.pChipName;
}

} // namespace wg::collector
