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

/// The same part, in which that idle time is not counted.
GpuPart withoutIdleTime(GpuPart part, const std::vector<Interval>& idle);

} // namespace wg
