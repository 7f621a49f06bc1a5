// Times the program again, for --repeat. Of these runs only each kernel's total is kept.
#pragma once

#include "core/record/later_runs.h"
#include "core/session/session.h"

namespace wg {

/// `timedRuns` counts the first run too. One that ends otherwise than the first is left out, with
/// a warning.
void repeatTimeline(Session& session, int timedRuns, LaterRuns& runs);

} // namespace wg
