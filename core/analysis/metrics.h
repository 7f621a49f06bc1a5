// A launch's figures under the names that nvprof, books and courses use.
#pragma once

#include "core/analysis/launch_facts.h"

#include <set>

namespace wg {

struct Metric {
    enum Unit { Count, Number, Percent, BytesPerSecond };

    std::string name;
    Unit unit = Number;
    std::string definition, formula;
    std::vector<Measurement>
        measurements; ///< The best source first. Any one of them gives a value.
    bool derived =
        false; ///< Today's hardware has no such counter, so it is worked out under the old name.
    std::function<std::optional<double>(const LaunchFacts&)> compute;

    /// Nothing if it was not collected, or if it is a ratio of things that the launch never did.
    std::optional<double> valueFor(const LaunchFacts& launch) const;
    std::string format(double value) const;
    std::string_view unitName() const;
};

const std::vector<Metric>& familiarMetrics();
const Metric& familiarMetric(std::string_view name);

/// The familiar metrics, then each hardware counter that the session holds.
std::vector<Metric> metricsOf(const Session& session);

/// Those of `known` with these names, where "stall_*" and "all" stand for several. Throws with
/// suggestions.
std::vector<Metric> selectMetrics(const std::vector<Metric>& known,
                                  const std::vector<std::string>& names);

/// What has to be collected for these names. Only the GPU can tell whether it has a hardware
/// metric.
struct MetricNeeds {
    std::set<Measurement> measurements;
    std::vector<std::string> hardware;
};
MetricNeeds needsOfMetrics(const std::vector<std::string>& names);

} // namespace wg
