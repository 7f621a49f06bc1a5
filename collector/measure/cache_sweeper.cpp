#include "collector/measure/cache_sweeper.h"

#include "collector/cuda/device_code.h"

namespace wg::collector {
namespace {

constexpr unsigned threads = 256;
constexpr std::size_t bytesOfThread = 16; ///< As cache_sweep.cu reads them.
constexpr std::size_t bytesOfBlock = threads * bytesOfThread;

/// How many times L2's size is read. Once is not enough: it does not always evict its oldest line.
constexpr unsigned cacheSizesToRead = 4;

} // namespace

CacheSweeper::CacheSweeper(const Driver& driver, CUdevice device) : driver_(driver) {
    int cacheBytes = 0;
    driver_.deviceGetAttribute(&cacheBytes, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, device);
    blocks_ = cacheSizesToRead * (cacheBytes / bytesOfBlock);
    driver_.moduleLoadData(&module_, cacheSweepImage());
    driver_.moduleGetFunction(&kernel_, module_, "warpglassSweep");
    driver_.memAlloc(&memory_, blocks_ * bytesOfBlock);
}

void CacheSweeper::sweep() {
    void* argument = &memory_;
    driver_.launchKernel(kernel_, blocks_, 1, 1, threads, 1, 1, /*sharedBytes=*/0,
                         /*stream=*/nullptr, &argument, /*extra=*/nullptr);
    driver_.ctxSynchronize();
}

void CacheSweeper::release() const {
    driver_.memFree.unchecked(memory_);
    driver_.moduleUnload.unchecked(module_);
}

} // namespace wg::collector
