// Reads the hardware counters of each launch.
//
// The counters take several replays, and we make them, each from the same state of the caches.
// CUPTI's own replays would leave L2 full of restored lines for the kernel to write back.
//
// Setting the GPU up for the next of those replays takes far longer than most kernels do. So
// launches are measured in batches: the GPU is set up, all of them run, and it is set up again.
#pragma once

#include "replayer/task.h"

namespace wg::replayer {

/// CUPTI keeps the counters of our own kernels too, which bounds a batch.
inline constexpr std::size_t mostLaunchesInBatch = 16;

/// In order. The memory of a batch with several launches adds up to `roomBytes` at most.
std::vector<std::span<const saved::JobLaunch>> batchesOf(std::span<const saved::JobLaunch> launches,
                                                         std::uint64_t roomBytes);

std::unique_ptr<Task> makeCountersTask(Collector& collector);

} // namespace wg::replayer
