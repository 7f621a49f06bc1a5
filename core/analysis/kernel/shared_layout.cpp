// The padding or swizzle that cures an array's bank conflicts.
#include "core/analysis/layout_advice.h"
#include "core/analysis/rules.h"

namespace wg {
namespace {

/// An array is searched only if its conflicts are this share of the kernel's wavefronts: a search
/// takes time, and a smaller gain would not be worth the edit.
constexpr double leastConflictShare = 0.05;

/// To the array's instruction with the most extra wavefronts.
CodeLink linkToWorst(const LaunchProfile& profile, const SharedArray& array) {
    const auto* worst = std::ranges::max(array.sites, {}, [](const AccessSite* site) {
        return site->modelled ? site->totals.extra() : 0;
    });
    const auto row = std::ranges::find_if(profile.rows, [&](const InstructionRow& each) {
        return each.site(Space::Shared) == worst;
    });
    return linkTo(profile, row - profile.rows.begin());
}

Finding describeNoCure(const LaunchFacts& launch, const SharedArray& array) {
    return {.title = "No layout removes these conflicts",
            .explanation = describeInference(array) +
                           " No padding or swizzle helps much. Either the indices depend on the "
                           "data, or lanes update the very same word.",
            .arithmetic =
                fmt::format("None removes enough of the {} extra wavefronts, judged by patterns "
                            "that cover {} of the accesses.",
                            formatCount(array.totals().extra()), formatPercent(array.coverage())),
            .advice = "Sort or group the indices, give each lane a copy of a small table, or "
                      "combine a warp's updates before making them.",
            .code = linkToWorst(launch.profile, array)};
}

std::string titleFor(const Prediction& prediction) {
    const char* change = prediction.layout.swizzles() ? "A swizzle" : "Padding";
    if (prediction.after == prediction.ideal) {
        return fmt::format("{} removes all of the conflicts", change);
    }
    return fmt::format("{} removes {} of the conflicts", change, formatPercent(prediction.gain()));
}

Chart chartOfPrediction(const Prediction& prediction) {
    return {
        .kind = Chart::Bars,
        .title = "Wavefronts",
        .points = {{.label = "Now", .y = static_cast<double>(prediction.before), .marked = true},
                   {.label = "Predicted", .y = static_cast<double>(prediction.after)},
                   {.label = "Ideal", .y = static_cast<double>(prediction.ideal)}}};
}

Finding describeCure(const LaunchFacts& launch, const SharedArray& array, const Prediction& best) {
    return {.title = titleFor(best),
            .explanation = describeInference(array),
            .arithmetic = describePrediction(launch, array, best),
            .advice = describeChange(array, best.layout) +
                      " If the array is declared otherwise, correct it in the bank map.",
            .snippet = best.layout.indexExpression(array),
            .code = linkToWorst(launch.profile, array),
            .charts = {chartOfPrediction(best)},
            .values = {{"wavefronts_before", best.before},
                       {"wavefronts_after", best.after},
                       {"wavefronts_ideal", best.ideal},
                       {"extra_bytes", best.layout.extraBytes(array)},
                       {"element_bytes", array.elementBytes},
                       {"row_elements", static_cast<double>(array.rowBytes) / array.elementBytes},
                       {"coverage_percent", 100 * array.coverage()}}};
}

} // namespace

Findings findSharedLayout(const LaunchFacts& launch) {
    const auto allWavefronts = launch.total.sharedDetail.transactions;
    Findings findings;
    for (const auto& array : sharedArraysOf(launch.profile)) {
        if (ratio(array.totals().extra(), allWavefronts) < leastConflictShare) {
            continue;
        }
        if (const auto best = chooseLayout(launch, array)) {
            findings.push_back(describeCure(launch, array, *best));
        } else {
            findings.push_back(describeNoCure(launch, array));
        }
    }
    return findings;
}

} // namespace wg
