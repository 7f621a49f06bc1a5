#include "core/analysis/program/host_time.h"

#include "core/timeline/step_bounds.h"
#include "core/timeline/tracing_time.h"

namespace wg {
namespace {

/// PyTorch names this range after the class of the loader's iterator.
GapCause causeOfRange(std::string_view name) {
    if (!name.starts_with("enumerate(DataLoader)")) {
        return {GapCause::Range, name};
    }
    const bool hasWorkers = name.find("SingleProcess") == std::string_view::npos;
    return {hasWorkers ? GapCause::WaitingForWorkers : GapCause::LoadingInProcess};
}

} // namespace

GapCauses::GapCauses(const Activity& activity, const SampledGaps& samples)
    : activity_(activity), samples_(samples), bounds_(activity), timed_(activity),
      ranges_(activity.eventsWhere([&](const Series& series) {
          return series.kind == EventKind::Range && activity.isOnTheHost(series) &&
                 !namesAStep(series.name);
      })) {}

std::vector<ExplainedGap> GapCauses::of(Interval gap) {
    const auto bounds = bounds_.of(gap);
    if (bounds && bounds->after.call() && bounds->after.callTime.end < gap.start) {
        return {{{GapCause::NotTheHost}, gap}};
    }
    const ExplainedGap main = mainCauseOf(gap);
    const bool isAllInCalls = main.cause.kind == GapCause::Call && !samples_.isLong(gap);
    if (!bounds || hostTraceOf(activity_.trace).threads.empty() || isAllInCalls) {
        return {main};
    }
    std::vector<ExplainedGap> parts = cutUp(gap, *bounds);
    Nanoseconds explained = 0;
    for (const ExplainedGap& part : parts) {
        explained += part.cause.kind == GapCause::OwnCode ? 0 : part.time.duration();
    }
    if (2 * explained < gap.duration() && main.cause.kind != GapCause::OwnCode) {
        return {main};
    }
    return parts;
}

std::vector<ExplainedGap> GapCauses::cutUp(Interval gap, const SampledGaps::Bounds& bounds) {
    std::vector<ExplainedGap> parts;
    Nanoseconds reached = gap.start;
    const auto addSamplesUntil = [&](Nanoseconds end) {
        if (end > reached) {
            std::ranges::copy(samples_.explain({reached, end}, gap, bounds),
                              std::back_inserter(parts));
        }
    };
    for (const ExplainedGap& timed : timed_.of(gap)) {
        addSamplesUntil(timed.time.start);
        parts.push_back(timed);
        reached = timed.time.end;
    }
    addSamplesUntil(gap.end);
    return parts;
}

ExplainedGap GapCauses::mainCauseOf(Interval gap) {
    if (const auto call = timed_.mainCallOf(gap)) {
        return *call;
    }
    const Trace& trace = activity_.trace;
    const auto partIn = [gap](const Event& event) { return partWithin(event.time(), gap); };
    const auto timeIn = [&](const Event& event) { return activity_.countedWithin(partIn(event)); };
    const Nanoseconds half = activity_.countedWithin(gap) / 2;
    const Event* shortest = nullptr;
    for (const Event& range : ranges_.within(gap)) {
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

std::map<std::string, double> idleTimeByCause(const Activity& recorded,
                                              const SampledGaps& samples) {
    const Activity activity(recorded.trace,
                            withoutIdleTime(recorded.part(), idleThroughTracing(recorded)));
    std::map<std::string, double> times;
    if (activity.idle < recorded.idle) {
        times["the tracing (an estimate)"] = static_cast<double>(recorded.idle - activity.idle);
    }
    GapCauses causes(activity, samples);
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
