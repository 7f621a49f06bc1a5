// Where the host's threads were, as a tree of calls with the time in each: a flame graph. It reads
// the samples of the interval once, and for idle time the GPU's work there too.
#pragma once

#include "core/session/host_trace.h"

#include <stop_token>

namespace wg {

struct FlameScope {
    Interval time = allTime;
    /// Only the time in which the GPUs had no work, between their first work and their last.
    bool onlyIdle = false;
    /// Otherwise a run of frames of the framework and the system is shown by its first, and threads
    /// that never are in the user's code or a package's are left out.
    bool showsAllFrames = false;
    /// The threads of processes that never use CUDA.
    bool showsWorkers = true;

    bool operator==(const FlameScope&) const = default;
};

struct FlameNode {
    std::string label;
    HostFrameId frame = 0; ///< 0 for the root and for a thread.
    std::uint32_t parent = 0;
    std::uint32_t depth = 0; ///< A thread's is 1.
    Nanoseconds time = 0;    ///< With that of its children.
    Nanoseconds running = 0; ///< The part of that in which the thread did not sleep.
    /// The largest first. Threads are in their own order: those that call CUDA first.
    std::vector<std::uint32_t> children;
};

/// The root comes first. Its time is the sum of the threads'.
using Flame = std::vector<FlameNode>;

Flame buildFlame(const Trace& trace, const FlameScope& scope, const std::stop_token& stop = {});

/// The sampled thread that a host's track shows.
std::optional<HostThreadId> sampledThreadOf(const HostCatalogue& host, const Track& track);

} // namespace wg
