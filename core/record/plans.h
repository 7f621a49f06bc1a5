// Writes the plan that tells the collectors of one run what to take. core/capture/protocol.h
// defines its
// records.
#pragma once

#include "core/capture/frames.h"
#include "core/record/measure/planner.h"
#include "core/record/measure/schedule.h"
#include "core/session/session.h"

namespace wg {

// Both throw if the collector, or the library that the measurement needs, is missing.

/// The selection's delay and duration count from this call.
capture::FrameWriter planTimeline(const Selection& selection);

capture::FrameWriter planMeasurement(const ScheduledRun& run,
                                     const std::vector<PlannedLaunch>& launches,
                                     const Skips& skips);

} // namespace wg
