// What passes between the recorder and the *sampler*, which follows the GPUs' metrics during the
// first run. The sampler is the replayer program in a role of its own:
//
//     warpglass-replayer gpu-metrics FOLDER
//
// 1. The recorder writes a plan of one GpuSampling record into the folder, and starts the sampler
//    with a pipe for its standard input.
// 2. The sampler creates a capture there, and starts to read each GPU that it can see. Then it
//    creates KEY.done, and the recorder starts the program.
// 3. When the program has ended, the recorder closes the pipe. The sampler writes what it still
//    holds, gives the counters back, and exits. Only then does an analysis begin.
//
// Each process numbers its GPUs in its own way, so every capture says which is which.
#pragma once

#include "core/base/gpu_metrics.h"
#include "core/capture/records.h"

#include <array>

namespace wg::capture {

inline constexpr std::string_view samplerRole = "gpu-metrics";

/// In the captures of the sampler and of the program.
struct DeviceIdentity {
    static constexpr Type type = Type::DeviceIdentity;
    using Uuid = std::array<char, 16>;
    std::int32_t ordinal;
    Uuid uuid;
};

/// The sampler's plan. Tail: the path of CUPTI.
struct GpuSampling {
    static constexpr Type type = Type::GpuSampling;
    /// The part that is kept, counted from when the sampler is ready.
    Nanoseconds delay = 0;
    Nanoseconds duration = 0; ///< 0 for all the rest.
};

/// A metric's mean over a stretch of the system's clock. Those of one metric and GPU do not
/// overlap.
struct GpuLevel {
    static constexpr Type type = Type::GpuLevel;
    Nanoseconds start, end;
    std::int64_t level; ///< See GpuMetricUnit.
    std::int32_t device;
    GpuMetric metric;
};

/// Why some metrics are missing, or less exact. Tail: the failed call and its error, or as below.
struct SamplingProblem {
    static constexpr Type type = Type::SamplingProblem;
    static constexpr std::int32_t allDevices = -1;
    enum Effect : std::uint32_t {
        NoGpu,
        NoCounters, ///< From then on.
        NoSensors,
        LacksMetric,  ///< The tail is its key.
        LostSamples,  ///< The GPU's buffer overflowed.
        ShiftedTimes, ///< The samples were timed by another clock. The tail is by how many ns.
    };
    std::int32_t device;
    Effect effect;
    Problem::Cause cause = Problem::Other;
};

} // namespace wg::capture
