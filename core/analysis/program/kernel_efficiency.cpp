// The kernels with a low occupancy, or a low load, store, shared or warp efficiency, at a glance.
#include "core/analysis/metrics.h"
#include "core/analysis/rules.h"

namespace wg {

Findings findKernelEfficiency(const Session& session, const std::vector<KernelSummary>& kernels) {
    std::vector<std::pair<const KernelSummary*, LaunchFacts>> analysed;
    for (const auto& kernel : kernels) {
        if (session.profileOf(kernel.representative)) {
            analysed.emplace_back(&kernel, LaunchFacts(session, kernel.representative));
        }
    }

    Findings findings;
    for (const auto& [name, what] : {std::pair{"achieved_occupancy", "occupancy"},
                                     {"gld_efficiency", "global load efficiency"},
                                     {"gst_efficiency", "global store efficiency"},
                                     {"shared_efficiency", "shared efficiency"},
                                     {"warp_execution_efficiency", "warp efficiency"}}) {
        constexpr double lowPercent = 55;
        const Metric& metric = familiarMetric(name);
        Finding finding{
            .explanation = metric.definition,
            .advice = "Select the kernel to see whether it costs any time, and on which lines.",
            .charts = {{Chart::Bars, metric.name, Chart::Percent}}};
        std::vector<std::string> parts;
        double share = 0;
        for (const auto& [kernel, launch] : analysed) {
            const double percent =
                metric.valueFor(launch).value_or(100) * (metric.unit == Metric::Percent ? 1 : 100);
            if (percent >= lowPercent || parts.size() == 10) {
                continue;
            }
            if (parts.empty()) {
                finding.launch = launch.id;
            }
            parts.push_back(
                fmt::format("{} {}", shortName(kernel->name), formatPercent(percent / 100)));
            finding.charts.front().points.push_back({shortName(kernel->name), percent});
            share += kernel->share;
        }
        if (parts.empty()) {
            continue;
        }
        finding.title = fmt::format("Low {} in {}", what, counted(parts.size(), "kernel"));
        finding.arithmetic = fmt::format(
            "Below {}% in the slowest analysed launch: {}. These take {} of kernel time.",
            lowPercent, join(parts, ", "), formatPercent(share));
        findings.push_back(std::move(finding));
    }
    return findings;
}

} // namespace wg
