// Takes the measurements of a session's launches: chooses the launches, runs the program for each
// measurement, and puts the figures and the source files into the session.
#pragma once

#include "core/record/later_runs.h"
#include "core/record/options.h"
#include "core/session/session.h"

namespace wg {

/// A run that fails costs only its own measurement. For `timedRuns`, see scheduleRuns().
void measureLaunches(Session& session, const AnalysisOptions& options, int timedRuns,
                     LaterRuns& runs);

} // namespace wg
