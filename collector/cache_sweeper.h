#pragma once

#include <cuda.h>

namespace wg::collector {

/// Empties the L2 cache of one context's GPU of the program's data. The driver has no call for
/// that.
class CacheSweeper {
public:
    /// For the current context. Takes four times L2's size of its memory, until release().
    explicit CacheSweeper(CUdevice device);

    void sweep();
    void release() const;

private:
    CUmodule module_ = nullptr;
    CUfunction kernel_ = nullptr;
    CUdeviceptr memory_ = 0;
    unsigned blocks_ = 0;
};

} // namespace wg::collector
