// CUPTI's Range Profiler in one context, which reads the hardware counters of each kernel that runs
// between start() and stop().
#pragma once

#include "collector/measure/chip_metrics.h"

namespace wg::collector {

/// A GPU's counters serve one of these at a time, in all processes together.
class RangeProfiler {
public:
    RangeProfiler(Collector& collector, CUcontext context);

    /// Before each measurement of so many kernels, always with the same metrics. If they need the
    /// kernels to run several times, `mode` says who does that.
    void configure(ChipMetrics& metrics, CUpti_ProfilerReplayMode mode, std::size_t kernels);
    void start();
    /// Returns false while the same kernels have to be run again.
    bool stop();
    /// After the last stop(). Returns how many kernels it has seen.
    std::size_t decode();
    /// Gives the launch the figures of the kernel with that index. Leaves out those that are no
    /// numbers, such as a hit rate without accesses.
    void writeMetrics(LaunchId launch, ChipMetrics& metrics, std::size_t kernel);

    /// Not left to the destructor, because the context has to be alive.
    void disable();

private:
    CaptureWriter& writer_;
    const Cupti& cupti_;
    CUpti_RangeProfiler_Object* profiler_ = nullptr;
    std::vector<std::uint8_t> counters_; ///< In CUPTI's own layout.
    std::size_t room_ = 0;               ///< For so many kernels.
};

} // namespace wg::collector
