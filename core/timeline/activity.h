// What one process did on one GPU, sorted for the questions that findings about a whole program
// ask.
#pragma once

#include "core/timeline/call_index.h"
#include "core/timeline/timeline.h"

#include <functional>
#include <memory>

namespace wg {

struct Activity {
    const Trace* trace = nullptr;
    const Device* device = nullptr; ///< May be null.
    std::string name; ///< "GPU 1 of process 4242" where there are several; otherwise empty.
    std::vector<const Event*> work;          ///< Kernels, copies and memsets by start; never empty.
    std::vector<const Event*> calls, ranges; ///< Of the whole process.
    std::vector<const Event*> paging;        ///< Unified memory's events.
    std::shared_ptr<const CallIndex> callIndex;

    Interval span;                    ///< From the first piece of work to the last.
    std::vector<Interval> unrecorded; ///< Gaps in the work across which recording was off.
    Nanoseconds duration = 0;         ///< The span, less those.
    Nanoseconds busy = 0,
                computing = 0; ///< The time with any work running, and with a kernel running.

    const Event* callOf(const Event& piece) const { return callIndex->callOf(piece); }
    std::vector<const Event*>
    workWhere(const std::function<bool(const Event&, const Series&)>& condition) const;
    std::vector<const Event*> workOfKind(EventKind kind) const;
    /// The recorded stretches without work that last at least so long.
    std::vector<Interval> gaps(Nanoseconds shortest = 1) const;
};

std::vector<Activity> findActivities(const Trace& trace);

/// The disjoint intervals that events, sorted by start, cover.
std::vector<Interval> unite(const std::vector<const Event*>& events);
Nanoseconds totalTime(const std::vector<Interval>& intervals);
Nanoseconds totalTime(const std::vector<const Event*>& events);

/// How much of `interval` disjoint, sorted intervals cover.
Nanoseconds overlap(const std::vector<Interval>& united, Interval interval);

} // namespace wg
