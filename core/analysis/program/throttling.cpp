// A GPU that lowers its clock to stay within its limit of power or heat.
#include "core/analysis/program/thresholds.h"
#include "core/analysis/rules.h"
#include "core/timeline/metric_levels.h"

namespace wg {
namespace {

/// From the first throttled reading to the last.
Interval spanOfThrottling(const Activity& activity, GpuMetric cause) {
    const EventSet readings = activity.eventsWhere([&](const Series& series) {
        return gpuMetricOf(series) == &kindOf(cause) && activity.isOnTheGpu(series);
    });
    Interval span = noTime;
    for (const Event& reading : readings.inOrder(activity.use.span)) {
        if (reading.level() > 0) {
            span.include(reading.time());
        }
    }
    return span;
}

std::string describeLevels(std::string_view subject, const MetricLevels& levels) {
    return fmt::format("{} was {} on average, from {} to {}.", subject,
                       formatLevel(*levels.kind, levels.mean),
                       formatLevel(*levels.kind, static_cast<double>(levels.lowest)),
                       formatLevel(*levels.kind, static_cast<double>(levels.highest)));
}

Finding describeThrottling(const Activity& activity, GpuMetric cause,
                           const std::map<GpuMetric, MetricLevels>& all) {
    const bool isForPower = cause == GpuMetric::ThrottledForPower;
    const double share = all.at(cause).mean / gpu_units::allTheTime;
    Finding finding{
        .title = fmt::format("The GPU is throttled for {} during {} of the time",
                             isForPower ? "power" : "heat", formatPercent(share)),
        .explanation = "It lowers its clock to stay within its limit. Kernels then take longer "
                       "than in a short test, and their times differ more from run to run.",
        .advice = "Check the GPU's cooling. Until then, compare only runs that start equally warm.",
        .interval = spanOfThrottling(activity, cause),
        .values = {{"throttled_percent", 100 * share}},
        .subject = std::string(kindOf(cause).key)};
    if (isForPower) {
        finding.advice = "This is usual under heavy load, and a cure then gains less than it would "
                         "at a fixed clock. nvidia-smi -q -d POWER shows whether the limit has "
                         "been set below its default.";
    }
    std::vector<std::string> sentences;
    if (const auto clock = all.find(GpuMetric::MultiprocessorClock); clock != all.end()) {
        sentences.push_back(describeLevels("The clock", clock->second));
        finding.values.emplace_back("mean_clock_mhz", clock->second.mean);
    }
    const auto limited = all.find(isForPower ? GpuMetric::Power : GpuMetric::Temperature);
    if (limited != all.end()) {
        sentences.push_back(
            describeLevels(isForPower ? "The power" : "The temperature", limited->second));
    }
    finding.arithmetic = join(sentences, " ");
    return finding;
}

} // namespace

Findings findThrottling(const Activity& activity) {
    using enum GpuMetric;
    const auto all = levelsOf(
        activity, {ThrottledForPower, ThrottledForHeat, MultiprocessorClock, Power, Temperature});
    Findings findings;
    for (const GpuMetric cause : {ThrottledForPower, ThrottledForHeat}) {
        const auto levels = all.find(cause);
        if (levels == all.end()) {
            continue;
        }
        const double throttled = levels->second.mean / gpu_units::allTheTime *
                                 static_cast<double>(levels->second.sampled);
        if (throttled > 0 && matters(throttled, Share::Twentieth, activity)) {
            findings.push_back(describeThrottling(activity, cause, all));
        }
    }
    return findings;
}

} // namespace wg
