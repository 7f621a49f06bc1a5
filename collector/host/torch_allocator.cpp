#include "collector/host/torch_allocator.h"

#include "collector/process/imports.h"

#include <atomic>
#include <dlfcn.h>
#include <pthread.h>

namespace wg::collector {
namespace {

/// c10::Device.
struct TorchDevice {
    static constexpr std::int8_t cuda = 1;
    std::int8_t type, index;
};

using Report = void (*)(void* block, std::int64_t bytes, std::size_t live, std::size_t reserved,
                        TorchDevice device);

std::atomic<Report> reportToProfiler = nullptr;
std::atomic<AllocatorListener*> allocatorListener = nullptr;

void reportToBoth(void* block, std::int64_t bytes, std::size_t live, std::size_t reserved,
                  TorchDevice device) {
    AllocatorListener* const listener = allocatorListener;
    if (listener && device.type == TorchDevice::cuda) {
        listener->onTensorMemory({.address = reinterpret_cast<std::uintptr_t>(block),
                                  .bytes = bytes,
                                  .live = static_cast<std::int64_t>(live),
                                  .reserved = static_cast<std::int64_t>(reserved),
                                  .device = static_cast<std::uint8_t>(device.index)});
    }
    reportToProfiler.load()(block, bytes, live, reserved, device);
}

} // namespace

void observeTorchAllocator(AllocatorListener& listener) {
    constexpr const char* symbol = "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE";
    void* const library = dlopen("libc10.so", RTLD_LAZY | RTLD_NOLOAD);
    void* const original = library ? dlsym(library, symbol) : nullptr;
    if (!original) {
        dlerror(); // so that the program does not find our failure
        return;
    }
    reportToProfiler = reinterpret_cast<Report>(original);
    allocatorListener = &listener;
    // A forked child inherits the listener with its lock in any state.
    pthread_atfork(nullptr, nullptr, [] { allocatorListener = nullptr; });
    redirectImport("/libc10_cuda.so", symbol, reinterpret_cast<void*>(reportToBoth));
}

} // namespace wg::collector
