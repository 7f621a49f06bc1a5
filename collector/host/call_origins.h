// The part of the timeline pass that gives each launch, copy, wait and allocation its origin, and
// each node of a graph that of its capture.
//
//     own_memory                          reading memory that may go away
//     loaded_code, unwind_rule, unwinder  native stacks
//     python_layout, _runtime, _code      Python's stacks
//     torch_layout, torch_observer        PyTorch's operators
//     torch_allocator                     PyTorch's memory
//     stack_table                         numbers for stacks
//     origin_finder, call_origins         the origins of calls
//     thread_status, _probe, _watch       where other threads are
//     sampler                             the thread that asks, and its file
//     python_module                       what Python calls: start, end, forks, collections
#pragma once

#include "collector/cuda/cuda_api.h"
#include "collector/host/origin_finder.h"
#include "collector/timeline/host_events.h"

#include <vector>

namespace wg::collector {

/// Safe to call from any thread.
class CallOrigins : AllocatorListener {
public:
    CallOrigins(const Cupti& cupti, HostEvents& events);

    void enableCallbacks(CUpti_SubscriberHandle subscriber);

    /// On entering any call of the driver or the runtime, once the gate knows of it.
    void enterCall(CUpti_CallbackDomain domain, CUpti_CallbackId id, std::uint32_t correlation);
    void onResource(CUpti_CallbackId id, const CUpti_ResourceData& resource);

private:
    void onTensorMemory(capture::TensorMemory change) noexcept override;
    /// Returns for each id whether it was enabled.
    std::vector<bool> enableByName(CUpti_SubscriberHandle subscriber, CUpti_CallbackDomain domain,
                                   CUpti_CallbackId count) const;

    const Cupti& cupti_;
    HostEvents& events_;
    OriginFinder finder_;
    std::vector<bool> driverCalls_, runtimeCalls_;
    std::atomic<bool> isEnabled_ = false; ///< Those two are complete.
};

} // namespace wg::collector
