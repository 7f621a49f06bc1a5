#include "core/analysis/program/host_time.h"

#include "core/timeline/step_bounds.h"
#include "core/timeline/tracing_time.h"

#include <fmt/format.h>

namespace wg {
namespace {

/// Leaves in `open` just the events that overlap the gap.
void advanceTo(Interval gap, EventStream& events, std::vector<Event>& open) {
    std::erase_if(open, [&](const Event& event) { return event.end <= gap.start; });
    for (; !events.empty() && events.front().start < gap.end; events.pop()) {
        if (events.front().end > gap.start) {
            open.push_back(events.front());
        }
    }
}

} // namespace

bool GapCause::isDataLoader() const {
    return kind == Range && name.starts_with("enumerate(DataLoader)");
}

std::string GapCause::describe() const {
    if (kind == OwnCode) {
        return "the program's own code";
    }
    if (kind == NotTheHost) {
        return "gaps with work queued";
    }
    if (isDataLoader()) {
        return "the data loader";
    }
    return kind == Call ? std::string(name) : fmt::format("the range \"{}\"", name);
}

GapCauses::GapCauses(const Activity& activity)
    : activity_(activity),
      // The work that ends a part's last gap lies outside the part.
      work_(activity.work().during(nullptr).inOrder({activity.use.span.start, allTime.end})),
      // A thread that waits for the GPU while that is idle is not the one that it waits for.
      calls_(activity.calls([](const Series& call) { return !call.name.ends_with("Synchronize"); })
                 .inOrder()),
      ranges_(activity
                  .eventsWhere([&](const Series& series) {
                      return series.kind == EventKind::Range && activity.isOnTheHost(series) &&
                             !namesAStep(series.name);
                  })
                  .inOrder()) {}

ExplainedGap GapCauses::of(Interval gap) {
    const Trace& trace = activity_.trace;
    while (!work_.empty() && work_.front().start < gap.end) {
        work_.pop();
    }
    if (!work_.empty() && work_.front().call() && work_.front().callTime.end < gap.start) {
        return {{GapCause::NotTheHost}, gap};
    }
    advanceTo(gap, calls_, openCalls_);
    advanceTo(gap, ranges_, openRanges_);
    const auto partIn = [gap](const Event& event) {
        return Interval{std::max(gap.start, event.start), std::min(gap.end, event.end)};
    };
    const auto timeIn = [&](const Event& event) { return activity_.countedWithin(partIn(event)); };
    const Nanoseconds half = activity_.countedWithin(gap) / 2;

    std::map<std::string_view, Nanoseconds> inCalls;
    for (const Event& call : openCalls_) {
        const std::string_view name = trace.seriesOf(call).name;
        inCalls[name] += timeIn(call);
        if (inCalls[name] > half) {
            return {{GapCause::Call, name}, gap};
        }
    }
    const Event* shortest = nullptr;
    for (const Event& range : openRanges_) {
        if (timeIn(range) <= half) {
            continue;
        }
        if (const GapCause cause{GapCause::Range, trace.seriesOf(range).name};
            cause.isDataLoader()) {
            return {cause, partIn(range)}; // whatever operators it runs
        }
        if (!shortest || range.duration() < shortest->duration()) {
            shortest = &range;
        }
    }
    if (!shortest) {
        return {.time = gap};
    }
    return {{GapCause::Range, trace.seriesOf(*shortest).name}, partIn(*shortest)};
}

std::map<std::string, double> idleTimeByCause(const Activity& recorded) {
    const Activity activity(recorded.trace,
                            withoutIdleTime(recorded.part(), idleThroughTracing(recorded)));
    std::map<std::string, double> times;
    if (activity.idle < recorded.idle) {
        times["the tracing (an estimate)"] = static_cast<double>(recorded.idle - activity.idle);
    }
    GapCauses causes(activity);
    const IntervalSource next = gapsOf(activity);
    while (const auto gap = next()) {
        const Nanoseconds idle = activity.countedWithin(*gap);
        if (idle < longGap) {
            times["short gaps"] += static_cast<double>(idle);
            continue;
        }
        const auto [cause, time] = causes.of(*gap);
        const Nanoseconds explained = activity.countedWithin(time);
        times[cause.describe()] += static_cast<double>(explained);
        times[GapCause().describe()] += static_cast<double>(idle - explained);
    }
    return times;
}

bool usesPyTorch(const Trace& trace) {
    return std::ranges::any_of(trace.series, [](const Series& series) {
        return series.name.starts_with("aten::") ||
               (series.kind == EventKind::Kernel &&
                series.name.find("at::native::") != std::string::npos);
    });
}

} // namespace wg
