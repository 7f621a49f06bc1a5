#include "core/analysis/program/host_time.h"

#include "core/timeline/step_bounds.h"
#include "core/timeline/tracing_time.h"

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

Interval partWithin(Interval time, Interval gap) {
    return {std::max(gap.start, time.start), std::min(gap.end, time.end)};
}

/// The line that its thread was in for most of it, or 0.
HostFrameId lineOfCollection(const HostTrace& host, const GarbageCollection& collection) {
    HostFrameId line = 0;
    host.forEachSample(collection.thread, collection.time, [&](const HostSample& sample) {
        if (2 * overlap(sample.time, collection.time) > collection.time.duration()) {
            line = host.stacks[sample.stack].line;
        }
    });
    return line;
}

/// PyTorch names this range after the class of the loader's iterator.
GapCause causeOfRange(std::string_view name) {
    if (!name.starts_with("enumerate(DataLoader)")) {
        return {GapCause::Range, name};
    }
    const bool hasWorkers = name.find("SingleProcess") == std::string_view::npos;
    return {hasWorkers ? GapCause::WaitingForWorkers : GapCause::LoadingInProcess};
}

} // namespace

GapCauses::GapCauses(const Activity& activity)
    : activity_(activity), host_(hostTraceOf(activity.trace)), samples_(activity, longGap),
      bounds_(activity),
      // A thread that waits for the GPU while that is idle is not the one that it waits for.
      calls_(activity.calls([](const Series& call) { return !call.name.ends_with("Synchronize"); })
                 .inOrder()),
      ranges_(activity
                  .eventsWhere([&](const Series& series) {
                      return series.kind == EventKind::Range && activity.isOnTheHost(series) &&
                             !namesAStep(series.name);
                  })
                  .inOrder()) {}

std::vector<ExplainedGap> GapCauses::of(Interval gap) {
    const auto bounds = bounds_.of(gap);
    if (bounds && bounds->after.call() && bounds->after.callTime.end < gap.start) {
        return {{{GapCause::NotTheHost}, gap}};
    }
    advanceTo(gap, calls_, openCalls_);
    advanceTo(gap, ranges_, openRanges_);
    const ExplainedGap main = mainCauseOf(gap);
    const bool isAllInCalls = main.cause.kind == GapCause::Call && !SampledGaps::isLong(gap);
    if (!bounds || host_.threads.empty() || isAllInCalls) {
        return {main};
    }
    const std::vector<ExplainedGap> parts = cutUp(gap, *bounds);
    Nanoseconds explained = 0;
    for (const ExplainedGap& part : parts) {
        explained += part.cause.kind == GapCause::OwnCode ? 0 : part.time.duration();
    }
    if (2 * explained < gap.duration() && main.cause.kind != GapCause::OwnCode) {
        return {main};
    }
    return parts;
}

HostFrameId GapCauses::lineOf(const Event& call) const {
    return host_.lineOf(host_.originOf(activity_.trace, call));
}

std::vector<ExplainedGap> GapCauses::timedPartsOf(Interval gap) const {
    std::vector<ExplainedGap> parts;
    for (const Event& call : openCalls_) {
        if (overlap(call.time(), gap) >= longGap) {
            parts.push_back(
                {{GapCause::Call, activity_.trace.seriesOf(call).name}, call.time(), lineOf(call)});
        }
    }
    for (const GarbageCollection& collection : host_.collections) {
        if (host_.threads[collection.thread].process == activity_.use.process &&
            overlap(collection.time, gap) > 0) {
            parts.push_back(
                {{GapCause::Collector}, collection.time, lineOfCollection(host_, collection)});
        }
    }
    std::ranges::stable_sort(parts, {}, [](const ExplainedGap& part) { return part.time.start; });
    Union covered;
    for (ExplainedGap& part : parts) {
        part.time = covered.add(partWithin(part.time, gap));
    }
    std::erase_if(parts, [](const ExplainedGap& part) { return part.time.duration() <= 0; });
    return parts;
}

std::vector<ExplainedGap> GapCauses::cutUp(Interval gap, const SampledGaps::Bounds& bounds) const {
    std::vector<ExplainedGap> parts;
    Nanoseconds reached = gap.start;
    const auto addSamplesUntil = [&](Nanoseconds end) {
        if (end > reached) {
            std::ranges::copy(samples_.explain({reached, end}, gap, bounds),
                              std::back_inserter(parts));
        }
    };
    for (const ExplainedGap& timed : timedPartsOf(gap)) {
        addSamplesUntil(timed.time.start);
        parts.push_back(timed);
        reached = timed.time.end;
    }
    addSamplesUntil(gap.end);
    return parts;
}

ExplainedGap GapCauses::mainCauseOf(Interval gap) const {
    const Trace& trace = activity_.trace;
    const auto partIn = [gap](const Event& event) { return partWithin(event.time(), gap); };
    const auto timeIn = [&](const Event& event) { return activity_.countedWithin(partIn(event)); };
    const Nanoseconds half = activity_.countedWithin(gap) / 2;

    std::map<std::string_view, Nanoseconds> inCalls;
    for (const Event& call : openCalls_) {
        const std::string_view name = trace.seriesOf(call).name;
        inCalls[name] += timeIn(call);
        if (inCalls[name] > half) {
            return {{GapCause::Call, name}, gap, lineOf(call)};
        }
    }
    const Event* shortest = nullptr;
    for (const Event& range : openRanges_) {
        if (timeIn(range) <= half) {
            continue;
        }
        if (const GapCause cause = causeOfRange(trace.seriesOf(range).name); cause.isDataLoader()) {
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
        Nanoseconds rest = idle;
        for (const ExplainedGap& part : causes.of(*gap)) {
            const Nanoseconds explained = activity.countedWithin(part.time);
            times[part.cause.describe()] += static_cast<double>(explained);
            rest -= explained;
        }
        times[GapCause().describe()] += static_cast<double>(rest);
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
