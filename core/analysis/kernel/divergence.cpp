// Branches on which the lanes of a warp part.
#include "core/analysis/rules.h"

namespace wg {
namespace {

/// A branch that diverges more rarely is a check of bounds, which parts only the last warps.
constexpr double leastDivergentShare = 0.01;

/// A multiprocessor has four schedulers, and each issues one instruction in a cycle.
constexpr double issuesPerCycle = 4;

std::uint64_t branchesOf(const Figures& figures) {
    return figures.divergentBranches + figures.uniformBranches;
}

/// The average threads in a warp. Lanes that a block never had are the block size's fault, and not
/// a branch's.
double lanesLaunched(const LaunchFacts& launch) {
    const auto threads = launch.series.shape.block.count();
    return ratio(threads, warpsFor(threads));
}

/// The time of the warp instructions that the kernel would not need if no warp ever parted.
double timeLostToDivergence(const LaunchFacts& launch) {
    const double needed = ratio(launch.total.threads, lanesLaunched(launch));
    const double wasted = std::max(0.0, static_cast<double>(launch.total.executions) - needed);
    return launch.timeOfCycles(wasted / issuesPerCycle);
}

Finding describeBranch(const LaunchFacts& launch, const LineFigures& line) {
    const Figures& total = launch.total;
    const auto divergent = line.figures.divergentBranches;
    const auto branches = branchesOf(line.figures);
    Finding finding{
        .title = fmt::format("Divergent branch: {} of the time",
                             formatPercent(ratio(divergent, branches))),
        .explanation = "Lanes of one warp go different ways here. The warp runs one way after the "
                       "other, with the other lanes idle.",
        .arithmetic = fmt::format(
            "{} of {} warp executions diverged. Over the whole kernel, {} of {} lanes are active.",
            formatCount(divergent), formatCount(branches),
            formatNumber(ratio(total.threads, total.executions)),
            formatNumber(lanesLaunched(launch))),
        .advice = "Make the condition the same for all 32 lanes of a warp, for example by "
                  "branching on threadIdx.x / 32 or by sorting the work.",
        .code = launch.linkToHeaviest(
            line, [](const InstructionRow& row) { return row.counts.divergentBranches; }),
        .values = {{"divergent_branches", divergent}, {"branches", branches}}};
    launch.estimate(finding,
                    timeLostToDivergence(launch) * ratio(divergent, total.divergentBranches) /
                        hiddenByOtherWork,
                    "This line's share of the instructions that full warps would not have needed, "
                    "at 4 a cycle, halved.");
    return finding;
}

} // namespace

Findings findDivergence(const LaunchFacts& launch) {
    const auto divergentOf = [](const LineFigures& line) { return line.figures.divergentBranches; };
    Findings findings;
    for (const auto* line : launch.heaviestLines(divergentOf)) {
        if (ratio(divergentOf(*line), branchesOf(line->figures)) >= leastDivergentShare) {
            findings.push_back(describeBranch(launch, *line));
        }
    }
    return findings;
}

} // namespace wg
