// What the GPU metrics were in a part of a run. It reads their events there once.
#pragma once

#include "core/session/gpu_metric_series.h"
#include "core/timeline/activity.h"

namespace wg {

/// All in levels: see GpuMetricUnit.
struct MetricLevels {
    const GpuMetricKind* kind = nullptr;
    Nanoseconds sampled = 0; ///< The time that has a value.
    double mean = 0;
    std::int64_t lowest = 0, highest = 0;
};

/// For the metrics that have a value in the activity's time, or those of them that are `wanted`.
std::map<GpuMetric, MetricLevels> levelsOf(const Activity& activity,
                                           const std::vector<GpuMetric>& wanted = {});

} // namespace wg
