// Adds the sampler's capture to the trace of the run that it went with, as counters.
#pragma once

#include "core/capture/gpu_sampling.h"
#include "core/session/trace_writer.h"

namespace wg {

/// A GPU as one of the trace's processes numbers it.
struct IdentifiedGpu {
    std::uint32_t process = 0;
    capture::DeviceIdentity identity{};
};

/// For a writer that has all the program's events, whose time 0 is `origin`. The metrics are those
/// of a whole GPU, so they go to the process that worked longest on it. GPUs without work, and the
/// time before and after the program's events, are left out. Returns notes on what is missing.
std::vector<std::string> importGpuMetrics(const fs::path& samplerFolder,
                                          const std::vector<IdentifiedGpu>& gpus,
                                          Nanoseconds origin, TraceWriter& writer);

} // namespace wg
