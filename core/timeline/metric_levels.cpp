#include "core/timeline/metric_levels.h"

namespace wg {

std::map<GpuMetric, MetricLevels> levelsOf(const Activity& activity,
                                           const std::vector<GpuMetric>& wanted) {
    std::vector<const GpuMetricKind*> kindOfSeries;
    for (const Series& series : activity.trace.series) {
        kindOfSeries.push_back(gpuMetricOf(series));
    }
    const EventSet events = activity.eventsWhere([&](const Series& series) {
        const GpuMetricKind* kind = gpuMetricOf(series);
        return kind && activity.isOnTheGpu(series) &&
               (wanted.empty() || std::ranges::count(wanted, kind->metric) > 0);
    });
    const Interval span = activity.use.span;
    std::map<GpuMetric, MetricLevels> all;
    for (const Event& event : events.inOrder(span)) {
        const Nanoseconds time = activity.countedWithin(
            {std::max(event.start, span.start), std::min(event.end, span.end)});
        if (time <= 0) {
            continue;
        }
        const GpuMetricKind* kind = kindOfSeries[event.series];
        const std::int64_t level = event.level();
        const MetricLevels first{.kind = kind, .lowest = level, .highest = level};
        MetricLevels& levels = all.try_emplace(kind->metric, first).first->second;
        levels.sampled += time;
        levels.mean += (static_cast<double>(level) - levels.mean) * ratio(time, levels.sampled);
        levels.lowest = std::min(levels.lowest, level);
        levels.highest = std::max(levels.highest, level);
    }
    return all;
}

} // namespace wg
