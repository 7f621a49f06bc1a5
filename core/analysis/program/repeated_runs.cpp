// How each kernel's time varies from run to run.
#include "core/analysis/rules.h"

namespace wg {

Findings findRepeatedRuns(const Session& session, const std::vector<KernelSummary>& kernels) {
    Findings findings;
    for (const auto& kernel : kernels) {
        if (session.repeats.empty() || findings.size() == 10) {
            break;
        }
        const Spread spread = spreadOf(kernel.runTotals);
        Chart chart{Chart::Bars, "Time in each run", Chart::Time};
        for (const double total : kernel.runTotals) {
            chart.points.push_back({fmt::format("Run {}", chart.points.size() + 1), total});
        }
        Finding& finding = findings.emplace_back(Finding{
            .title = fmt::format("{}: median {}, spread {}", shortName(kernel.name),
                                 formatTime(spread.median),
                                 formatPercent(ratio(spread.width(), spread.median))),
            .explanation =
                "A change in time that is smaller than this spread cannot be told from noise.",
            .arithmetic = fmt::format(
                "Over {} runs, its launches took {} to {} together{}.", spread.count,
                formatTime(spread.low), formatTime(spread.high),
                spread.count >= 10 ? ", leaving out the fastest and slowest tenth" : ""),
            .charts = {chart},
            .values = {{"median_ns", spread.median},
                       {"low_ns", spread.low},
                       {"high_ns", spread.high}},
            .launch = kernel.representative});
        const auto* profile = session.profileOf(kernel.representative);
        if (kernel.launchCountVaries) {
            finding.explanation = "The runs did different work: the program launched this kernel "
                                  "more often in some than in others.";
        } else if (!profile || profile->repeats == 0) {
            finding.advice = "To tell timing noise from different work, record with both --repeat "
                             "and --analyze.";
        }
    }
    return findings;
}

} // namespace wg
