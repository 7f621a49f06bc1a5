// Branches on which the lanes of a warp part.
#include "core/analysis/rules.h"

namespace wg {

Findings findDivergence(const LaunchFacts& launch) {
    const Figures& total = launch.total;
    // Lanes that a block never had are the block size's fault, and not a branch's.
    const auto threads = launch.series.shape.block.count(),
               warps = (threads + warpLanes - 1) / warpLanes;
    const double lanes = ratio(threads, warps);
    const double wastedIssues =
        std::max(0.0, static_cast<double>(total.executions) - ratio(total.threads, lanes));
    constexpr double issuesPerCycle = 4;

    Findings findings;
    for (const auto* line : launch.heaviestLines(
             [](const LineFigures& each) { return each.figures.divergentBranches; })) {
        const auto divergent = line->figures.divergentBranches,
                   branches = divergent + line->figures.uniformBranches;
        if (ratio(divergent, branches) < 0.01) {
            continue;
        }
        Finding finding{
            .title = fmt::format("Divergent branch: {} of the time",
                                 formatPercent(ratio(divergent, branches))),
            .explanation = "Lanes of one warp go different ways here. The warp runs one way after "
                           "the other, with "
                           "the other lanes idle.",
            .arithmetic = fmt::format("{} of {} warp executions diverged. Over the whole kernel, "
                                      "{} of {} lanes are active.",
                                      formatCount(divergent), formatCount(branches),
                                      formatNumber(ratio(total.threads, total.executions)),
                                      formatNumber(lanes)),
            .advice = "Make the condition the same for all 32 lanes of a warp, for example by "
                      "branching on "
                      "threadIdx.x / 32 or by sorting the work.",
            .code = launch.linkToHeaviest(
                *line, [](const InstructionRow& row) { return row.counts.divergentBranches; }),
            .values = {{"divergent_branches", divergent}, {"branches", branches}}};
        launch.estimate(finding,
                        launch.timeOfCycles(wastedIssues / issuesPerCycle) *
                            ratio(divergent, total.divergentBranches) / 2,
                        "This line's share of the instructions that full warps would not have "
                        "needed, at 4 a cycle, halved.");
        findings.push_back(std::move(finding));
    }
    return findings;
}

} // namespace wg
