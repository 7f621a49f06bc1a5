// Tells the counters that are GPU metrics from the others, and words their levels.
#pragma once

#include "core/base/gpu_metrics.h"
#include "core/base/text.h"
#include "core/session/trace.h"

namespace wg {

/// Null for any other series.
inline const GpuMetricKind* gpuMetricOf(const Series& series) {
    return series.kind == EventKind::Counter ? findGpuMetric(series.symbol) : nullptr;
}

inline bool hasGpuMetrics(const Trace& trace) {
    return std::ranges::any_of(trace.series,
                               [](const Series& series) { return gpuMetricOf(series) != nullptr; });
}

/// "87.5%", "2.61 TB/s" or "1,980 MHz".
inline std::string formatLevel(const GpuMetricKind& kind, double level) {
    const double value = kind.valueOf(level);
    if (kind.unit == gpu_units::percent) {
        return formatPercent(value / 100);
    }
    if (kind.unit == gpu_units::gigabytesPerSecond) {
        return formatRate(value * 1e9);
    }
    return formatNumber(value) + " " + std::string(kind.unit.symbol);
}

} // namespace wg
