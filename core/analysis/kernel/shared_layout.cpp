// The padding or swizzle that cures an array's bank conflicts.
#include "core/analysis/layout_advice.h"
#include "core/analysis/rules.h"

namespace wg {
namespace {

CodeLink linkToWorst(const LaunchProfile& profile, const SharedArray& array) {
    const auto* worst = std::ranges::max(array.sites, {}, [](const AccessSite* site) {
        return site->modelled ? site->totals.transactions - site->totals.ideal : 0;
    });
    return linkTo(profile, std::ranges::find(profile.rows, worst, [](const InstructionRow& row) {
                               return row.site(Space::Shared);
                           }) - profile.rows.begin());
}

} // namespace

Findings findSharedLayout(const LaunchFacts& launch) {
    Findings findings;
    for (const auto& array : sharedArraysOf(launch.profile)) {
        const auto totals = array.totals();
        if (ratio(totals.transactions - totals.ideal, launch.total.sharedDetail.transactions) <
            0.05) {
            continue;
        }
        Finding& finding = findings.emplace_back(Finding{
            .explanation = describeInference(array), .code = linkToWorst(launch.profile, array)});
        const auto best = chooseLayout(launch, array);
        if (!best) {
            finding.title = "No layout removes these conflicts";
            finding.explanation +=
                " No padding or swizzle helps much. Either the indices depend on the data, or "
                "lanes update the very same word.";
            finding.arithmetic = fmt::format(
                "None removes enough of the {} extra wavefronts, judged by patterns that cover {} "
                "of the accesses.",
                formatCount(totals.transactions - totals.ideal), formatPercent(array.coverage()));
            finding.advice =
                "Sort or group the indices, give each lane a copy of a small table, or combine a "
                "warp's updates before making them.";
            continue;
        }
        const Layout& layout = best->layout;
        finding.title = fmt::format(
            "{} removes {} of the conflicts", layout.bits > 0 ? "A swizzle" : "Padding",
            best->after == best->ideal
                ? "all"
                : formatPercent(ratio(best->before - best->after, best->before - best->ideal)));
        finding.arithmetic = describePrediction(launch, array, *best);
        finding.advice = describeChange(array, layout) +
                         " If the array is declared otherwise, correct it in the bank map.";
        finding.snippet = layout.indexExpression(array);
        finding.charts = {{Chart::Bars,
                           "Wavefronts",
                           Chart::Plain,
                           {{"Now", static_cast<double>(best->before), 0, true},
                            {"Predicted", static_cast<double>(best->after)},
                            {"Ideal", static_cast<double>(best->ideal)}}}};
        finding.values = {
            {"wavefronts_before", best->before},
            {"wavefronts_after", best->after},
            {"wavefronts_ideal", best->ideal},
            {"extra_bytes", layout.extraBytes(array)},
            {"element_bytes", array.elementBytes},
            {"row_elements", static_cast<double>(array.rowBytes) / array.elementBytes},
            {"coverage_percent", 100 * array.coverage()}};
    }
    return findings;
}

} // namespace wg
