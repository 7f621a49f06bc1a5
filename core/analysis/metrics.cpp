#include "core/analysis/metrics.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <algorithm>
#include <cmath>

namespace wg {

std::optional<double> Metric::valueFor(const LaunchFacts& launch) const {
    return std::ranges::any_of(measurements,
                               [&](Measurement measurement) {
                                   return measurement == Measurement::Timeline ||
                                          launch.profile.has(measurement);
                               })
               ? compute(launch)
               : std::nullopt;
}

std::string Metric::format(double value) const {
    if (unit == Percent) {
        return formatPercent(value / 100);
    }
    return unit == BytesPerSecond ? formatRate(value) : formatNumber(value);
}

std::string_view Metric::unitName() const {
    return unit == Percent ? "%" : unit == BytesPerSecond ? "B/s" : "";
}

const Metric& familiarMetric(std::string_view name) {
    const auto found = std::ranges::find(familiarMetrics(), name, &Metric::name);
    if (found == familiarMetrics().end()) {
        fail("There is no metric named {}.", name);
    }
    return *found;
}

std::vector<Metric> metricsOf(const Session& session) {
    std::set<std::string> names;
    for (const auto& [launch, profile] : session.profiles) {
        for (const auto& [name, value] : profile.counters) {
            names.insert(name);
        }
    }
    auto metrics = familiarMetrics();
    for (const auto& name : names) {
        metrics.push_back(
            {name,
             name.find(".pct") != std::string::npos ? Metric::Percent : Metric::Number,
             "A hardware counter, under NVIDIA's name.",
             "As CUPTI reports it",
             {Measurement::Counters},
             false,
             [name](const LaunchFacts& launch) { return launch.counter(name); }});
    }
    return metrics;
}

std::vector<Metric> selectMetrics(const std::vector<Metric>& known,
                                  const std::vector<std::string>& names) {
    std::vector<Metric> chosen;
    for (const auto& name : names) {
        const auto before = chosen.size();
        std::ranges::copy_if(known, std::back_inserter(chosen), [&](const Metric& metric) {
            return name == "all" || metric.name == name ||
                   (name.ends_with('*') &&
                    metric.name.starts_with(name.substr(0, name.size() - 1)));
        });
        if (chosen.size() > before) {
            continue;
        }
        std::vector<std::string> candidates;
        for (const auto& metric : known) {
            candidates.push_back(metric.name);
        }
        const auto similar = similarNames(name, candidates);
        const std::string suggestion =
            similar.empty() ? "" : " Did you mean " + join(similar, " or ") + "?";
        if (name.find("__") != std::string::npos) {
            fail("The session has no counter {}.{} To collect it: warpglass analyze SESSION "
                 "--metrics {}",
                 name, suggestion, name);
        }
        fail("There is no metric named {}.{} \"all\" stands for every one.", name, suggestion);
    }
    return chosen;
}

MetricNeeds needsOfMetrics(const std::vector<std::string>& names) {
    MetricNeeds needs;
    for (const auto& name : names) {
        if (name.find("__") != std::string::npos) {
            needs.measurements.insert(Measurement::Counters);
            needs.hardware.push_back(name);
            continue;
        }
        for (const auto& metric : selectMetrics(familiarMetrics(), {name})) {
            needs.measurements.insert(metric.measurements.begin(), metric.measurements.end());
        }
    }
    needs.measurements.erase(Measurement::Timeline);
    return needs;
}

} // namespace wg
