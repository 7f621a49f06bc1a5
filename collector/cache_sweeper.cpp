#include "collector/cache_sweeper.h"

#include "collector/libraries.h"

asm(".section .rodata\n.balign 16\n.hidden warpglassSweep\nwarpglassSweep:\n.incbin "
    "\"" WARPGLASS_SWEEP "\"\n.previous");
extern "C" __attribute__((visibility("hidden"))) const char warpglassSweep[];

namespace wg::collector {
namespace {

constexpr unsigned threads = 256;
constexpr std::size_t bytesOfBlock = std::size_t{threads} * 16;

} // namespace

CacheSweeper::CacheSweeper(CUdevice device) {
    int cacheBytes = 0;
    WG_DRIVER(cuDeviceGetAttribute, &cacheBytes, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, device);
    blocks_ = 4 * (cacheBytes / bytesOfBlock); // L2 does not always evict its oldest line
    WG_DRIVER(cuModuleLoadData, &module_, warpglassSweep);
    WG_DRIVER(cuModuleGetFunction, &kernel_, module_, "warpglassSweep");
    WG_DRIVER(cuMemAlloc_v2, &memory_, blocks_ * bytesOfBlock);
}

void CacheSweeper::sweep() {
    void* argument = &memory_;
    WG_DRIVER(cuLaunchKernel, kernel_, blocks_, 1, 1, threads, 1, 1, 0, nullptr, &argument,
              nullptr);
    WG_DRIVER(cuCtxSynchronize);
}

void CacheSweeper::release() const {
    WG_DRIVER_TRY(cuMemFree_v2, memory_);
    WG_DRIVER_TRY(cuModuleUnload, module_);
}

} // namespace wg::collector
