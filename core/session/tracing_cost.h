// Estimates how much of a call's time went on tracing it. CUPTI does not say, so this rests on what
// the calls take with and without it: tests/bench/tracing_cost.py measures both.
#pragma once

#include "core/session/event.h"
#include "core/session/host_trace.h"

namespace wg::tracing_cost {

/// For a call that starts a kernel, a copy or a memset. This is the least that was measured: slower
/// hosts take up to three times as much.
inline constexpr Nanoseconds ofACall = 1'000;

/// More for such a call where its stack is recorded. That time lies before it. Under PyTorch it
/// includes the operators and allocations between two calls, as tests/bench/host_cost.py measures.
inline Nanoseconds ofAStack(const HostTrace& host) {
    if (!host.hasOrigins()) {
        return 0;
    }
    return host.operators.size() > 1 ? 10'000 : 2'000;
}

/// Without tracing, launching a graph took 1.4 to 3.6 µs, with 20 to 1,000 nodes.
inline constexpr Nanoseconds untracedGraphLaunch = 3'000;
/// With it, a node takes 1 to 2 µs more. A call that is longer than this waited for the GPU, or
/// uploaded the graph, as it would alone.
inline constexpr Nanoseconds mostForANode = 3'000;

/// The part of any call that started work.
constexpr Interval withinCall(Interval call) {
    const Nanoseconds third = call.duration() / 3; // about the share that it was seen to have
    return {call.start, call.start + std::min(ofACall, third)};
}

/// The further part of a call that launched a graph, up to `most`. It may be empty.
constexpr Interval withinGraphLaunch(Interval call, Nanoseconds most) {
    const Nanoseconds start = std::min(call.end, call.start + untracedGraphLaunch);
    return {start, std::min(call.end, start + most)};
}

/// For a graph that is timed whole. Its nodes still cost about 0.3 µs each, and are not counted,
/// but none of them runs for less than three times that.
constexpr Nanoseconds mostForAWholeGraph(Nanoseconds duration) {
    return duration / 3;
}

} // namespace wg::tracing_cost
