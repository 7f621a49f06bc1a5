// Estimates how much of a call's time went on tracing it. CUPTI does not say, so this rests on what
// the calls take with and without it: tests/bench/tracing_cost.py measures both.
#pragma once

#include "core/session/event.h"

namespace wg::tracing_cost {

/// For a call that starts a kernel, a copy or a memset. This is the least that was measured: slower
/// hosts take up to three times as much.
inline constexpr Nanoseconds ofACall = 1'000;

/// More for such a call where its stack and its operators are recorded. That time lies before it.
inline constexpr Nanoseconds ofAStack = 4'000;

/// What launching a graph takes without tracing, and how much more for each of its nodes.
inline constexpr Nanoseconds untracedGraphLaunch = 10'000, untracedNode = 50;
/// With tracing, a node takes 1 to 2 µs more. A call that is longer than this waited for the GPU,
/// or uploaded the graph, as it would alone.
inline constexpr Nanoseconds mostForANode = 3'000;

/// The part of a call that started one piece of work, or a graph whose nodes were not traced.
constexpr Interval withinCall(Interval call) {
    const Nanoseconds third = call.duration() / 3; // about the share that it was seen to have
    return {call.start, call.start + std::min(ofACall, third)};
}

/// The part of a call that launched a graph with this many traced nodes. It may be empty.
constexpr Interval withinGraphLaunch(Interval call, std::int64_t nodes) {
    const Nanoseconds start =
        std::min(call.end, call.start + untracedGraphLaunch + nodes * untracedNode);
    return {start, std::min(call.end, start + nodes * mostForANode)};
}

} // namespace wg::tracing_cost
