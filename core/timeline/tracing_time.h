// Finds the time that tracing cost a program, so that it can be kept out of the findings. That is
// the host's time in the events that are Series::isTracingCost(), and a little of each call that
// starts work (core/session/tracing_cost.h).
#pragma once

#include "core/timeline/activity.h"

namespace wg {

/// Those events, of the whole process.
EventSet tracingCostsOf(const Activity& activity);

/// The counted time in which the GPU waited for the host while that was in one of them, disjoint
/// and in order. It reads the work around those events.
std::vector<Interval> idleThroughTracing(const Activity& activity);

/// Tracing hands the parallel branches of a graph to the GPU one after the other, where they would
/// start together. This is how much later the last ones start than the first, over all launches.
/// The GPU is busy meanwhile, so it is no idle time.
Nanoseconds delayOfBranches(const Activity& activity);

/// Whether the nodes of graphs were traced, and not their launches as a whole.
bool tracesGraphNodes(const Trace& trace);

/// The same part, in which that idle time is not counted.
GpuPart withoutIdleTime(GpuPart part, const std::vector<Interval>& idle);

} // namespace wg
