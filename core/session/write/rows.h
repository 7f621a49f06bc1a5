// Decides which series share a row of the timeline, and which lane of it each event gets. This is
// done when a session is written, because its tiles are pictures of these rows. Their labels and
// their order are core/timeline's business.
#pragma once

#include "core/session/trace.h"

namespace wg {

/// Fills Trace::rows, and each series' `row` and `namedRow`. The series have their totals. Of one
/// device's rows of kernels by name, a lower id means more time.
void assignRows(Trace& trace);

/// Gives each event the first lane that is free, or the last if none is. Keeps up each row's count
/// of lanes, and a counter's extremes.
class LanePacker {
public:
    explicit LanePacker(Trace& trace) : trace_(trace), laneEnds_(trace.rows.size()) {}

    /// Events come in order.
    void place(Event& event);

private:
    std::uint16_t takeLane(RowId id, const Event& event);

    Trace& trace_;
    std::vector<std::vector<Nanoseconds>> laneEnds_; ///< By row.
};

} // namespace wg
