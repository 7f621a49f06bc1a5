#include "collector/blocking_copies.h"

#include "collector/libraries.h"
#include "collector/wait_allowance.h"

#include <cupti.h>

#include <array>
#include <chrono>

namespace wg::collector {
namespace {

struct CopyCall {
    CUdeviceptr to = 0, from = 0; ///< Zero stands for an array.
    std::size_t bytes = 0;
    bool isAsynchronous = false;
    CUstream stream = nullptr;
};

CUdeviceptr addressOf(const void* onHost) {
    return reinterpret_cast<CUdeviceptr>(onHost);
}

template <class Parameters>
CopyCall onItsStream(const Parameters& call, CopyCall copy) {
    if constexpr (requires { call.hStream; }) {
        copy.isAsynchronous = true;
        copy.stream = call.hStream;
    }
    return copy;
}

template <class Parameters>
CopyCall download(const void* parameters) {
    const auto& call = *static_cast<const Parameters*>(parameters);
    return onItsStream(call, {addressOf(call.dstHost), call.srcDevice, call.ByteCount});
}

CopyCall upload(const void* parameters) {
    const auto& call = *static_cast<const cuMemcpyHtoD_v2_params*>(parameters);
    return {call.dstDevice, addressOf(call.srcHost), call.ByteCount};
}

template <class Parameters>
CopyCall eitherWay(const void* parameters) {
    const auto& call = *static_cast<const Parameters*>(parameters);
    return onItsStream(call, {call.dst, call.src, call.ByteCount});
}

template <class Parameters>
CopyCall pitched(const void* parameters) {
    const auto* const box = static_cast<const Parameters*>(parameters)->pCopy;
    if (!box) {
        return {};
    }
    const auto end = [](CUmemorytype type, const void* onHost,
                        CUdeviceptr onDevice) -> CUdeviceptr {
        if (type == CU_MEMORYTYPE_ARRAY) {
            return 0;
        }
        return type == CU_MEMORYTYPE_HOST ? addressOf(onHost) : onDevice;
    };
    return {end(box->dstMemoryType, box->dstHost, box->dstDevice),
            end(box->srcMemoryType, box->srcHost, box->srcDevice), box->WidthInBytes * box->Height};
}

struct EntryPoint {
    CUpti_CallbackId id, perThreadId;
    CopyCall (*read)(const void*);
};

constexpr std::array entryPoints{
    EntryPoint{CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoH_v2,
               CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoH_v2_ptds, download<cuMemcpyDtoH_v2_params>},
    EntryPoint{CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoHAsync_v2,
               CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoHAsync_v2_ptsz,
               download<cuMemcpyDtoHAsync_v2_params>},
    EntryPoint{CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoD_v2,
               CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoD_v2_ptds, upload},
    EntryPoint{CUPTI_DRIVER_TRACE_CBID_cuMemcpy, CUPTI_DRIVER_TRACE_CBID_cuMemcpy_ptds,
               eitherWay<cuMemcpy_params>},
    EntryPoint{CUPTI_DRIVER_TRACE_CBID_cuMemcpyAsync, CUPTI_DRIVER_TRACE_CBID_cuMemcpyAsync_ptsz,
               eitherWay<cuMemcpyAsync_params>},
    EntryPoint{CUPTI_DRIVER_TRACE_CBID_cuMemcpy2DUnaligned_v2,
               CUPTI_DRIVER_TRACE_CBID_cuMemcpy2DUnaligned_v2_ptds,
               pitched<cuMemcpy2DUnaligned_v2_params>},
    EntryPoint{CUPTI_DRIVER_TRACE_CBID_cuMemcpy2D_v2, CUPTI_DRIVER_TRACE_CBID_cuMemcpy2D_v2_ptds,
               pitched<cuMemcpy2D_v2_params>},
    EntryPoint{CUPTI_DRIVER_TRACE_CBID_cuMemcpy3D_v2, CUPTI_DRIVER_TRACE_CBID_cuMemcpy3D_v2_ptds,
               pitched<cuMemcpy3D_v2_params>},
};

const EntryPoint* entryPointOf(CUpti_CallbackId id) {
    const auto* entry = std::ranges::find_if(
        entryPoints, [&](const auto& e) { return e.id == id || e.perThreadId == id; });
    return entry == entryPoints.end() ? nullptr : entry;
}

enum class Memory { Pageable, Pinned, Device };

Memory memoryAt(CUdeviceptr address) {
    if (address == 0) {
        return Memory::Device;
    }
    CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    unsigned type = 0; // stays so for memory that the driver does not know
    void* result = &type;
    WG_DRIVER_TRY(cuPointerGetAttributes, 1, &attribute, &result, address);
    if (type == 0) {
        return Memory::Pageable;
    }
    return type == CU_MEMORYTYPE_HOST ? Memory::Pinned : Memory::Device;
}

/// A GPU that shares the host's page tables has no need to stage a pageable copy.
bool stagesPageableCopies() {
    CUdevice device = 0;
    int sharesPageTables = 1;
    if (WG_DRIVER_TRY(cuCtxGetDevice, &device) == CUDA_SUCCESS) {
        WG_DRIVER_TRY(cuDeviceGetAttribute, &sharesPageTables,
                      CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES, device);
    }
    return sharesPageTables == 0;
}

/// Whether it would return only after all earlier work on its stream.
bool waitsForItsStream(const CopyCall& copy) {
    if (copy.bytes == 0) {
        return false;
    }
    const Memory to = memoryAt(copy.to), from = memoryAt(copy.from);
    if (copy.isAsynchronous) {
        return from == Memory::Device && to == Memory::Pageable && stagesPageableCopies();
    }
    return (from == Memory::Device) != (to == Memory::Device);
}

/// Without breaking a graph capture: of this stream, or another thread's, which would forbid the
/// call.
void synchronize(CUstream stream) {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    if (WG_DRIVER_TRY(cuStreamIsCapturing, stream, &status) != CUDA_SUCCESS ||
        status != CU_STREAM_CAPTURE_STATUS_NONE) {
        return;
    }
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    WG_DRIVER_TRY(cuThreadExchangeStreamCaptureMode, &mode);
    WG_DRIVER_TRY(cuStreamSynchronize, stream); // an error lasts, so the copy returns it too
    WG_DRIVER_TRY(cuThreadExchangeStreamCaptureMode, &mode);
}

} // namespace

void subscribeToCopies(CUpti_SubscriberHandle subscriber) {
    for (const auto& entry : entryPoints) {
        for (const auto id : {entry.id, entry.perThreadId}) {
            WG_CUPTI(cuptiEnableCallback, 1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
        }
    }
}

bool isCopyCall(CUpti_CallbackId id) {
    return entryPointOf(id) != nullptr;
}

void waitAheadOfCopy(CUpti_CallbackId id, const void* parameters) {
    const EntryPoint* entry = entryPointOf(id);
    static WaitAllowance allowance;
    const auto now =
        std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
    const CopyCall copy = entry->read(parameters);
    if (!allowance.isLeft(now) || !waitsForItsStream(copy)) {
        return;
    }
    allowance.spend(now);
    synchronize(!copy.stream && id == entry->perThreadId ? CU_STREAM_PER_THREAD : copy.stream);
}

} // namespace wg::collector
