// The rows of the timeline in their order, with their labels and headings: each process's threads,
// then its devices. It is made from the trace's catalogue alone, and reads no event.
#pragma once

#include "core/session/trace.h"

namespace wg {

struct TimelineRow {
    std::string label;
    int level = 0; ///< A heading is for the deeper rows after it.
    /// The row of the trace whose events are drawn here, and the counter that is drawn behind them.
    /// A heading has neither.
    RowId events = noRow, counter = noRow;

    bool isHeading() const { return events == noRow && counter == noRow; }
};

struct Timeline {
    std::vector<TimelineRow> rows;
    Interval whole; ///< Of all events.
    /// From the first kernel, copy or memset to the last; `whole` if there is none.
    Interval gpuWork;
};

/// O(series + rows × log rows).
Timeline buildTimeline(const Trace& trace);

/// The short name of a kernel, "Copy HtoD", or the name of anything else.
std::string labelOf(const Series& series);

} // namespace wg
