#include "replayer/metrics/level_log.h"

#include <algorithm>
#include <cmath>

namespace wg::sampler {
namespace {

/// Far beyond any metric, and within what can be rounded.
constexpr double largestValue = 1e9;
/// A sampler that is killed loses no more than this of a metric that does not change.
constexpr Nanoseconds longestRecord = 1'000'000'000;
/// Samples are timed one by one, so one may start this much after the end of the last.
constexpr Nanoseconds timingSlack = 10'000;

} // namespace

void LevelLog::keepOnly(Nanoseconds from, Nanoseconds until) {
    from_ = from;
    until_ = until;
}

void LevelLog::add(GpuMetric metric, Nanoseconds start, Nanoseconds end, double value) {
    OfMetric& state = stateOf(metric);
    Group& group = state.group;
    if (start <= group.end + timingSlack) {
        start = group.end;
    }
    const bool isSound = value >= 0 && value < largestValue; // and so a number
    if (!isSound || end <= start || end <= from_ || start >= until_) {
        return;
    }
    if (start != group.end) {
        closeGroup(metric);
    }
    if (group.readings == 0) {
        group = {.start = start};
    }
    const double level = value * static_cast<double>(kindOf(metric).unit.levelsInOne);
    group.end = end;
    group.levelTimesTime += level * static_cast<double>(end - start);
    if (++group.readings >= state.groupSize()) {
        closeGroup(metric);
    }
}

void LevelLog::closeGroup(GpuMetric metric) {
    OfMetric& state = stateOf(metric);
    Group& group = state.group;
    if (group.readings == 0) {
        return;
    }
    group.readings = 0;
    std::int64_t level =
        std::llround(group.levelTimesTime / static_cast<double>(group.end - group.start));
    // A unit's counter and its clock are not read at quite the same moment.
    if (kindOf(metric).unit == gpu_units::percent) {
        level = std::min(level, gpu_units::allTheTime);
    }
    auto& latest = state.latest;
    if (latest && latest->level == level && latest->end == group.start &&
        latest->end - latest->start < longestRecord) {
        latest->end = group.end;
        return;
    }
    writeLatest(state);
    latest = capture::GpuLevel{.start = group.start,
                               .end = group.end,
                               .level = level,
                               .device = device_,
                               .metric = metric};
}

void LevelLog::writeLatest(OfMetric& state) {
    if (state.latest) {
        frames_.add(*state.latest);
        state.latest.reset();
        ++state.written;
    }
}

void LevelLog::report(capture::SamplingProblem::Effect effect, std::string_view detail,
                      capture::Problem::Cause cause) {
    frames_.add(capture::SamplingProblem{.device = device_, .effect = effect, .cause = cause},
                detail);
}

void LevelLog::finish() {
    for (const GpuMetricKind& kind : gpuMetricKinds) {
        closeGroup(kind.metric);
        writeLatest(stateOf(kind.metric));
    }
}

} // namespace wg::sampler
