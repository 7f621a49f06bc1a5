#include "core/timeline/tracing_time.h"

#include <set>
#include <utility>

namespace wg {
namespace {

/// The gaps that the host ended, by asking for work. The others lie between pieces that were
/// queued.
IntervalSource gapsAwaitingTheHost(const Activity& activity, Interval within) {
    // The work that ends the last gap lies beyond the interval, and perhaps outside the part.
    const auto work = std::make_shared<EventStream>(
        activity.work().during(nullptr).inOrder({within.start, allTime.end}));
    return [work, within, reached = within.start]() mutable -> std::optional<Interval> {
        while (!work->empty() && reached < within.end) {
            const Event next = work->front();
            work->pop();
            const Interval gap{reached, std::min(next.start, within.end)};
            reached = std::max(reached, next.end);
            if (gap.duration() > 0 && next.call() && next.callTime.end > gap.start) {
                return gap;
            }
        }
        return std::nullopt;
    };
}

} // namespace

EventSet tracingCostsOf(const Activity& activity) {
    return activity.eventsWhere([&](const Series& series) {
        return series.isTracingCost() &&
               activity.trace.tracks[series.track].process == activity.use.process;
    });
}

std::vector<Interval> idleThroughTracing(const Activity& activity) {
    const Interval span = activity.use.span;
    std::vector<Interval> costs;
    for (const Event& cost : tracingCostsOf(activity).inOrder(span)) {
        costs.push_back({std::max(cost.start, span.start), std::min(cost.end, span.end)});
    }
    costs = unionOf(std::move(costs));
    if (costs.empty()) {
        return {};
    }
    std::vector<Interval> idle;
    const IntervalSource next = countedPartsOf(
        activity, gapsAwaitingTheHost(activity, {costs.front().start, costs.back().end}));
    while (const auto gap = next()) {
        for (auto cost = std::ranges::upper_bound(costs, gap->start, {}, &Interval::end);
             cost != costs.end() && cost->start < gap->end; ++cost) {
            if (overlap(*cost, *gap) > 0) {
                idle.push_back({std::max(cost->start, gap->start), std::min(cost->end, gap->end)});
            }
        }
    }
    return idle;
}

Nanoseconds delayOfBranches(const Activity& activity) {
    if (!tracesGraphNodes(activity.trace)) {
        return 0;
    }
    Nanoseconds delay = 0, latestStart = 0;
    std::uint32_t launch = 0;
    std::set<std::uint32_t> streams; // each branch has one
    for (const Event& node : activity.kernels().inOrder()) {
        // A branch that starts after the call has waited for other nodes, and not for the host.
        if (!node.graphNode() || !node.call() || node.start > node.callTime.end) {
            continue;
        }
        if (node.correlation != launch) {
            launch = node.correlation;
            latestStart = node.start;
            streams.clear();
        }
        if (streams.insert(activity.trace.seriesOf(node).track).second) {
            delay += activity.countedWithin({std::exchange(latestStart, node.start), node.start});
        }
    }
    return delay;
}

bool tracesGraphNodes(const Trace& trace) {
    return std::ranges::count(trace.series, EventKind::GraphLaunch, &Series::kind) > 0;
}

GpuPart withoutIdleTime(GpuPart part, const std::vector<Interval>& idle) {
    std::vector<Interval>& uncounted = part.use.uncounted;
    uncounted.insert(uncounted.end(), idle.begin(), idle.end());
    uncounted = unionOf(std::move(uncounted));
    return part;
}

} // namespace wg
