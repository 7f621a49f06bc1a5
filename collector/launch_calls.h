// The driver's functions that launch a kernel or a graph. Every other way to launch ends in one of
// them.
#pragma once

#include "core/base/vocabulary.h"

#include <cupti_callbacks.h>

#include <optional>
#include <vector>

namespace wg::collector {

struct LaunchCall {
    Dim3 grid, block;
    CUstream stream = nullptr;
    bool isGraph = false;
    CUfunction function = nullptr; ///< Or a CUkernel.

    /// As the driver knows it, from driver 545 on.
    std::string_view symbol() const;

    /// On a stream that is being captured into a graph, it runs nothing.
    bool isCaptured() const;
};

std::vector<CUpti_CallbackId> launchCallIds();

/// Nothing for any other function of the driver.
std::optional<LaunchCall> readLaunchCall(CUpti_CallbackId id, const void* parameters);

/// Becomes CUPTI's one subscriber, or throws a Failure that names the other one.
CUpti_SubscriberHandle subscribe(CUpti_CallbackFunc callback, void* data);
void subscribeToLaunchCalls(CUpti_SubscriberHandle subscriber);

} // namespace wg::collector
