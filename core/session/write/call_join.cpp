#include "core/session/write/call_join.h"

#include "core/session/tracing_cost.h"

namespace wg {

void CallJoin::finish(const std::function<void(const Event&)>& pass, Deriver& deriver,
                      GpuRanges& ranges) {
    latestCall_.resize(trace_.processes.size());
    for (const auto& series : trace_.series) {
        launchesGraph_.push_back(series.launchesGraph());
    }
    std::uint32_t correlation = 0;
    for (auto events = sorter_.drain(); !events.empty(); events.pop()) {
        Event event = events.front();
        if (event.correlation != correlation) {
            endCorrelation(deriver, ranges);
            correlation = event.correlation;
        }
        if (!isCall(event.kind)) {
            join(event);
        } else if (Event& latest = latestCall_[trace_.trackOf(event).process];
                   latest.correlation != correlation) {
            latest = event;
        }
        pass(event);
    }
    endCorrelation(deriver, ranges);
}

void CallJoin::join(Event& work) {
    const Track& track = trace_.trackOf(work);
    const Event& call = latestCall_[track.process];
    if (call.correlation != work.correlation) {
        return;
    }
    work.callTime = call.time();
    work.callSeries = call.series;

    const GpuPlace gpu{track.process, track.device};
    auto started = std::ranges::find(started_, gpu, &Started::gpu);
    if (started == started_.end()) {
        started = started_.insert(started, {gpu});
    }
    started->work.include({.time = work.time(), .pieces = 1});
    started->isWholeGraph = trace_.seriesOf(work).isWholeGraph();
}

void CallJoin::endCorrelation(Deriver& deriver, GpuRanges& ranges) {
    for (const Started& started : started_) {
        const Event& call = latestCall_[started.gpu.process];
        ranges.addStartedWork(call, started.gpu.device, started.work);
        if (launchesGraph_[call.series] && !started.isWholeGraph) {
            addGraphLaunch(call, started, deriver);
        }
        if (launchesGraph_[call.series]) {
            addTracingCost(call, started, deriver);
        }
    }
    started_.clear();
}

void CallJoin::addGraphLaunch(const Event& call, const Started& started, Deriver& deriver) {
    const auto [series, isNew] = graphSeries_.try_emplace({call.series, started.gpu.device});
    if (isNew) {
        series->second = deriver.addSeries(
            started.gpu, {.kind = EventKind::GraphLaunch, .name = "Graph launch"});
    }
    deriver.add({.start = started.work.time.start,
                 .end = started.work.time.end,
                 .payload = started.work.pieces,
                 .series = series->second,
                 .correlation = call.correlation});
}

void CallJoin::addTracingCost(const Event& call, const Started& started, Deriver& deriver) {
    Nanoseconds most = started.work.pieces * tracing_cost::mostForANode;
    if (started.isWholeGraph) {
        most = tracing_cost::mostForAWholeGraph(started.work.time.duration());
    }
    const Interval cost = tracing_cost::withinGraphLaunch(call.time(), most);
    if (cost.duration() == 0) {
        return;
    }
    const auto [series, isNew] = costSeries_.try_emplace(started.gpu);
    if (isNew) {
        series->second = deriver.addSeries(started.gpu, {.kind = EventKind::Overhead,
                                                         .flags = event_flags::tracing,
                                                         .name = "Tracing a graph's launch"});
    }
    deriver.add({.start = cost.start,
                 .end = cost.end,
                 .series = series->second,
                 .correlation = call.correlation});
}

} // namespace wg
