// Our words for CUPTI's numbers, which the files of nvprof and Nsight Systems use too.
#pragma once

#include <cupti_activity.h>

#include <cstdint>
#include <string_view>

namespace wg::cupti_words {

constexpr std::string_view directionOf(std::int64_t copyKind) {
    switch (copyKind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA: return "HtoD";
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH: return "DtoH";
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOA:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOA: return "DtoD";
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH: return "HtoH";
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP: return "PtoP";
    default: return "other";
    }
}

constexpr std::string_view describeWait(std::int64_t type) {
    switch (type) {
    case CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_EVENT_SYNCHRONIZE: return "Host waits for an event";
    case CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_WAIT_EVENT: return "Stream waits for an event";
    case CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_SYNCHRONIZE: return "Host waits for a stream";
    default: return "Host waits for the device";
    }
}

constexpr std::string_view describeOverhead(std::int64_t kind) {
    switch (kind) {
    case CUPTI_ACTIVITY_OVERHEAD_DRIVER_COMPILER: return "Compiling PTX";
    case CUPTI_ACTIVITY_OVERHEAD_RUNTIME_TRIGGERED_MODULE_LOADING: return "Loading a module";
    case CUPTI_ACTIVITY_OVERHEAD_LAZY_FUNCTION_LOADING: return "Loading a kernel";
    case CUPTI_ACTIVITY_OVERHEAD_COMMAND_BUFFER_FULL: return "Launch queue full";
    default: return "Profiler";
    }
}

/// "cudaMalloc_v3020" and "cuMemAlloc_v2" are cudaMalloc and cuMemAlloc to a programmer.
constexpr std::string_view plainCallName(std::string_view name) {
    if (name.empty()) {
        return "unknown call";
    }
    const auto firstLetter = name.find_first_not_of('_');
    return name.substr(0, name.find('_', firstLetter));
}

/// The runtime and the driver number their results alike.
constexpr bool isFailure(std::int64_t result) {
    return result != 0 && result != CUDA_ERROR_NOT_READY;
}

} // namespace wg::cupti_words
