// Events that follow from the recorded ones.
#pragma once

#include "core/session/trace.h"

namespace wg {

/// Adds, for each device, a GraphLaunch over the nodes of each launch of a graph, and a GpuRange
/// over the work that a thread started within each of its NVTX ranges. The value of both counts the
/// pieces of work. O(events × log ranges).
void addDerivedEvents(Trace& trace);

} // namespace wg
