// The chain of work that decided when the GPU finished, followed backwards from its last piece.
#include "core/analysis/rules.h"
#include "core/timeline/sorting.h"

namespace wg {
namespace {

bool blocksHost(std::string_view call) {
    return call.ends_with("Synchronize") || call == "cudaFree" ||
           (call.find("Memcpy") != std::string_view::npos &&
            call.find("Async") == std::string_view::npos);
}

/// The last of the events, sorted by end, that has ended at `time`. `near` ends where the previous
/// search did, and the path mostly moves in small steps.
const Event* lastEndedBy(const std::vector<const Event*>& byEnd,
                         std::span<const Event* const>& near, Nanoseconds time) {
    constexpr std::size_t step = 16;
    const bool isNear =
        near.size() > step && near[near.size() - step]->end <= time && near.back()->end > time;
    const auto* after = std::to_address(std::ranges::upper_bound(
        isNear ? near.last(step) : std::span(byEnd), time, {}, &Event::end));
    near = {byEnd.data(), std::min<std::size_t>(byEnd.size(), after - byEnd.data() + step / 2)};
    return after == byEnd.data() ? nullptr : after[-1];
}

} // namespace

Findings findCriticalPath(const Activity& activity) {
    const Trace& trace = *activity.trace;
    std::vector<const Event*> work = activity.work, waits;
    std::vector<bool> blocks;
    for (const auto& series : trace.series) {
        blocks.push_back(blocksHost(series.name));
    }
    std::ranges::copy_if(activity.calls, std::back_inserter(waits),
                         [&](const Event* call) -> bool { return blocks[call->series]; });
    for (auto* events : {&work, &waits}) {
        sortNearlySorted(std::span(*events), [](const Event* event) { return event->end; });
    }
    std::vector<double> bySeries(trace.series.size());
    std::span<const Event* const> nearWork, nearWait;
    double host = 0, handOver = 0;
    for (const Event* piece = work.back(); piece;) {
        bySeries[piece->series] += static_cast<double>(piece->duration());
        // A piece that was queued waited for the GPU. Otherwise it waited for the host, and the
        // host for whatever had finished when its last blocking call returned. A blocking copy is
        // such a call itself.
        const Nanoseconds before = std::min(piece->start, piece->end - 1);
        const Event *call = activity.callOf(*piece),
                    *previous = lastEndedBy(work, nearWork, before);
        const bool wasQueued =
            previous && (!call || previous->end >= std::min(call->end, piece->start));
        const bool waitedInItsCall =
            previous && call && blocks[call->series] && previous->end > call->start;
        if (!wasQueued && !waitedInItsCall) {
            const Event* wait = call ? lastEndedBy(waits, nearWait, call->start) : nullptr;
            previous = wait ? lastEndedBy(work, nearWork, std::min(wait->end, before)) : nullptr;
        }
        const Interval lead{previous ? previous->end : activity.span.start, piece->start};
        (wasQueued ? handOver : host) +=
            static_cast<double>(lead.duration() - overlap(activity.unrecorded, lead));
        piece = previous;
    }
    std::map<std::string, double> times{{"The host", host}, {"Starting queued work", handOver}};
    for (std::size_t series = 0; series < bySeries.size(); ++series) {
        if (bySeries[series] > 0) {
            times[labelOf(trace.series[series])] += bySeries[series];
        }
    }
    const Chart chart = chartOfLargest("Time on the critical path", Chart::Time, times);
    if (chart.points.empty()) {
        return {};
    }
    const ChartPoint& top = chart.points.front();
    return {{.title = fmt::format("{} is {} of the critical path", top.label,
                                  formatPercent(ratio(top.y, activity.duration))),
             .explanation =
                 "Only what lies on this path can make the program finish sooner; other work ran "
                 "beside "
                 "it. The path is inferred from what ended just before each piece could start.",
             .arithmetic = fmt::format("{} of {}. The host has {} of the path.", formatTime(top.y),
                                       formatTime(activity.duration), formatTime(host)),
             .interval = activity.span,
             .charts = {chart},
             .values = {{"host_ns", host}, {"path_ns", activity.duration}}}};
}

} // namespace wg
