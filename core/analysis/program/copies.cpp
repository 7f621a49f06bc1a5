#include "core/analysis/program/copies.h"

namespace wg {

EventSet hostCopies(const Activity& activity) {
    return activity.work([](const Series& series) {
        // A copy's name is its direction, as the view `memory_copies` has it.
        return series.kind == EventKind::Copy && (series.name == "HtoD" || series.name == "DtoH");
    });
}

CopyTally tallyHostCopies(const Activity& activity, const CopyFilter& wanted) {
    CopyTally tally;
    Union covered;
    for (const Event& copy : hostCopies(activity).inOrder()) {
        if (wanted && !wanted(copy, activity.trace.seriesOf(copy))) {
            continue;
        }
        if (tally.count == 0) {
            tally.longest = copy.time();
            tally.firstToLast.start = copy.start;
        }
        ++tally.count;
        tally.bytes += static_cast<double>(copy.bytes());
        tally.time += copy.duration();
        tally.covered += covered.add(copy.time()).duration();
        if (const auto call = copy.call()) {
            tally.callTime += static_cast<double>(call->time.duration());
        }
        tally.longest = std::ranges::max(tally.longest, copy.time(), {}, &Interval::duration);
        tally.firstToLast.end = copy.end;
    }
    return tally;
}

} // namespace wg
