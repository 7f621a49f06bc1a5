// The causes of a gap whose times are exact: calls of CUDA, and garbage collections.
#pragma once

#include "core/analysis/program/gap_cause.h"
#include "core/timeline/activity.h"

namespace wg {

/// Keeps the events of a stream that overlap each gap, as the gaps come in order.
class OpenEvents {
public:
    explicit OpenEvents(const EventSet& events) : events_(events.inOrder()) {}

    const std::vector<Event>& within(Interval gap);

private:
    EventStream events_;
    std::vector<Event> open_;
};

/// Reads the calls once, as the gaps come in order.
class TimedCauses {
public:
    explicit TimedCauses(const Activity& activity);

    /// Disjoint and in order. Calls that take no longer than a launch does are left out.
    std::vector<ExplainedGap> of(Interval gap);
    /// The call, if there is one, whose like take more than half of the gap.
    std::optional<ExplainedGap> mainCallOf(Interval gap);

private:
    HostFrameId lineOf(const Event& call) const;

    const Activity& activity_;
    const HostTrace& host_;
    OpenEvents calls_;
};

constexpr Interval partWithin(Interval time, Interval gap) {
    return {std::max(gap.start, time.start), std::min(gap.end, time.end)};
}

} // namespace wg
