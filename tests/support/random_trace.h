// A made-up trace that is as awkward as a real one can be: two processes, overlapping streams,
// graphs, ranges that nest and cross, lost calls, negative times, and events in any order.
#pragma once

#include "core/session/trace.h"

namespace wg::test {

struct RandomTrace {
    /// About four events for each step.
    RandomTrace(unsigned seed, int steps);

    Trace catalogue;
    std::vector<Event> events; ///< In the order in which they are to be added, each with its kind.
};

} // namespace wg::test
