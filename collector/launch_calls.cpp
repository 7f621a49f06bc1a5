#include "collector/launch_calls.h"

#include "collector/collector.h"
#include "collector/libraries.h"

#include <cupti.h>

namespace wg::collector {
namespace {

template <class Parameters>
LaunchCall shapeOf(const Parameters& p, CUfunction function) {
    return {{p.gridDimX, p.gridDimY, p.gridDimZ},
            {p.blockDimX, p.blockDimY, p.blockDimZ},
            p.hStream,
            false,
            function};
}

template <class Parameters>
LaunchCall plainLaunch(const void* parameters) {
    const auto& call = *static_cast<const Parameters*>(parameters);
    return shapeOf(call, call.f);
}

LaunchCall extendedLaunch(const void* parameters) {
    const auto& call = *static_cast<const cuLaunchKernelEx_params*>(parameters);
    return call.config ? shapeOf(*call.config, call.f) : LaunchCall{};
}

LaunchCall graphLaunch(const void* parameters) {
    return {.stream = static_cast<const cuGraphLaunch_params*>(parameters)->hStream,
            .isGraph = true};
}

struct EntryPoint {
    CUpti_CallbackId id, perThreadId;
    LaunchCall (*read)(const void*);
};

constexpr std::array entryPoints{
    EntryPoint{CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz,
               plainLaunch<cuLaunchKernel_params>},
    EntryPoint{CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx,
               CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz, extendedLaunch},
    EntryPoint{CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel,
               CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz,
               plainLaunch<cuLaunchCooperativeKernel_params>},
    EntryPoint{CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch, CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch_ptsz,
               graphLaunch},
};

} // namespace

bool LaunchCall::isCaptured() const {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    return WG_DRIVER_TRY(cuStreamIsCapturing, stream, &status) != CUDA_SUCCESS ||
           status != CU_STREAM_CAPTURE_STATUS_NONE;
}

std::string_view LaunchCall::symbol() const {
    const char* name = nullptr;
    if (function && WG_DRIVER_TRY(cuFuncGetName, &name, function) != CUDA_SUCCESS) {
        WG_DRIVER_TRY(cuKernelGetName, &name, reinterpret_cast<CUkernel>(function));
    }
    return name ? name : "";
}

std::optional<LaunchCall> readLaunchCall(CUpti_CallbackId id, const void* parameters) {
    const auto* entry = std::ranges::find_if(
        entryPoints, [&](const auto& e) { return e.id == id || e.perThreadId == id; });
    if (entry == entryPoints.end()) {
        return std::nullopt;
    }
    LaunchCall call = entry->read(parameters);
    if (!call.stream && id == entry->perThreadId) {
        call.stream = CU_STREAM_PER_THREAD;
    }
    return call;
}

CUpti_SubscriberHandle subscribe(CUpti_CallbackFunc callback, void* data) {
    CUpti_SubscriberHandle subscriber = nullptr;
#if CUDA_VERSION >= 13000
    std::array<char, CUPTI_OLD_SUBSCRIBER_NAME_MIN_LEN> other{};
    CUpti_SubscriberParams names{CUpti_SubscriberParams_STRUCT_SIZE, "Warpglass", other.data(),
                                 other.size()};
    const CUptiResult result = WG_CUPTI_TRY(cuptiSubscribe_v2, &subscriber, callback, data, &names);
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED && other.front() != '\0') {
        throw Failure(std::string("CUPTI calls it: ") + other.data(), capture::Problem::Clash);
    }
    check(result, "cuptiSubscribe");
#else
    WG_CUPTI(cuptiSubscribe, &subscriber, callback, data);
#endif
    return subscriber;
}

std::vector<CUpti_CallbackId> launchCallIds() {
    std::vector<CUpti_CallbackId> ids;
    for (const auto& entry : entryPoints) {
        ids.insert(ids.end(), {entry.id, entry.perThreadId});
    }
    return ids;
}

void subscribeToLaunchCalls(CUpti_SubscriberHandle subscriber) {
    for (const auto id : launchCallIds()) {
        WG_CUPTI(cuptiEnableCallback, 1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
    }
}

} // namespace wg::collector
