// Hears of each block that PyTorch's caching allocator hands out or takes back. The allocator tells
// c10::reportMemoryUsageToProfiler of them, whether or not a profiler runs, and we step in between.
#pragma once

#include "core/capture/host_records.h"

namespace wg::collector {

class AllocatorListener {
public:
    virtual ~AllocatorListener() = default;

    /// On the program's threads, under the allocator's lock. The time and the origin are not set.
    virtual void onTensorMemory(capture::TensorMemory change) noexcept = 0;
};

/// For a version of PyTorch that observeTorch() knows. There is no way back, so the listener must
/// live for good.
void observeTorchAllocator(AllocatorListener& listener);

} // namespace wg::collector
