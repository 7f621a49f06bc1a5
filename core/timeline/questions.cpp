#include "core/timeline/questions.h"

#include "core/base/text.h"
#include "core/session/host_trace.h"
#include "core/timeline/activity.h"

namespace wg {
namespace {

/// The events of the same process as `event` whose kind is wanted.
EventSet inProcessOf(const Trace& trace, const Event& event, bool (*isWanted)(EventKind)) {
    const std::uint32_t process = trace.trackOf(event).process;
    return {trace, [&](const Series& series) {
                return isWanted(series.kind) && trace.tracks[series.track].process == process;
            }};
}

/// The stretches whose time a series' own totals leave out.
std::vector<Interval> savingTimeOf(const Trace& trace, const Series& series) {
    const Track& track = trace.tracks[series.track];
    if (series.kind != EventKind::GpuRange) {
        return savingPausesOf(trace, track.process);
    }
    for (const GpuUse& use : trace.gpuUses) {
        if (use.process == track.process && use.device == track.device) {
            return use.uncounted;
        }
    }
    return {};
}

/// Series::withoutSaving for the part of a series that lies in the interval.
Totals totalsWithoutSaving(const Trace& trace, SeriesId series, Interval interval,
                           const std::stop_token& stop) {
    const std::vector<Interval> saving = savingTimeOf(trace, trace.series[series]);
    const EventSet events = EventSet(trace, std::span(&series, 1)).cancelledBy(stop);
    Totals totals;
    for (Event event : events.inOrder(interval)) {
        event.start = std::max(event.start, interval.start);
        event.end = std::min(event.end, interval.end);
        event.end -= overlap(saving, event.time());
        totals.include(Totals::of(event));
    }
    return totals;
}

} // namespace

std::vector<Event> correlatedEvents(const Trace& trace, const Event& event, std::size_t limit,
                                    const std::stop_token& stop) {
    const bool wasStartedByACall = isGpuWork(event.kind) || event.kind == EventKind::GraphLaunch;
    if (event.correlation == 0 || !(isCall(event.kind) || wasStartedByACall)) {
        return {};
    }
    return inProcessOf(trace, event, wasStartedByACall ? isCall : isGpuWork)
        .cancelledBy(stop)
        .withCorrelation(event.correlation, limit);
}

Trace summarizeInterval(const Trace& trace, Interval interval, const std::stop_token& stop) {
    const EventSet all(trace,
                       [](const Series& series) { return series.kind != EventKind::Counter; });
    Trace summary{.processes = trace.processes, .devices = trace.devices, .tracks = trace.tracks};
    for (const auto& [series, totals] : all.cancelledBy(stop).totalsWithin(interval)) {
        Series& part = summary.series.emplace_back(trace.series[series].withoutEvents());
        part.setTotals(totals);
        if (trace.series[series].withoutSaving) {
            part.withoutSaving = totalsWithoutSaving(trace, series, interval, stop);
        }
    }
    return summary;
}

std::optional<std::int64_t> memoryInUseAfter(const Trace& trace, const Event& change) {
    const Track& place = trace.trackOf(change);
    const EventSet counter(trace, [&](const Series& series) {
        const Track& track = trace.tracks[series.track];
        return series.kind == EventKind::Counter && series.isDerived() &&
               track.process == place.process && track.device == place.device;
    });
    // Of the changes in one nanosecond, the last has the highest id.
    std::optional<Event> latest;
    for (const Event& value : counter.inOrder({change.start, change.start})) {
        if (!latest || value.id > latest->id) {
            latest = value;
        }
    }
    if (!latest) {
        return std::nullopt;
    }
    return latest->level();
}

std::optional<std::string> callStackOf(const Trace& trace, const Event& launch) {
    if (launch.correlation == 0) {
        return std::nullopt;
    }
    const HostTrace& host = hostTraceOf(trace);
    if (host.hasOrigins()) {
        std::vector<std::string> lines;
        for (const HostFrameId frame : host.framesOf(host.originOf(trace, launch).stack)) {
            lines.push_back(describe(host.frames[frame]));
        }
        if (!lines.empty()) {
            return join(lines, "\n");
        }
    }
    // Older sessions have an event for each stack.
    const auto isStack = [](EventKind kind) { return kind == EventKind::CallStack; };
    const auto stacks = inProcessOf(trace, launch, isStack).withCorrelation(launch.correlation, 1);
    if (stacks.empty()) {
        return std::nullopt;
    }
    return trace.seriesOf(stacks.front()).name;
}

} // namespace wg
