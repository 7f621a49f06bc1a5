// How many lanes do the work of each instruction.
#include "core/analysis/rules.h"

namespace wg {

Findings findWarpEfficiency(const LaunchFacts& launch) {
    const Figures& total = launch.total;
    if (total.executions == 0) {
        return {};
    }
    const double slots = static_cast<double>(total.executions) * warpLanes,
                 working = ratio(total.threadsOn, slots), active = ratio(total.threads, slots);
    Finding finding{
        .title = fmt::format("{} of lanes do work", formatPercent(working)),
        .explanation =
            "An instruction takes as long for one lane as for 32. Lanes are idle after a divergent "
            "branch, an "
            "early exit or in a block's last, partial warp, and a predicate can switch off others.",
        .arithmetic = fmt::format(
            "{} thread instructions with a true predicate / (32 × {} warp instructions).",
            formatCount(total.threadsOn), formatCount(total.executions)),
        .charts = {{Chart::Bars,
                    "Lanes",
                    Chart::Percent,
                    {{"Working", 100 * working},
                     {"Predicated off", 100 * (active - working)},
                     {"Idle", 100 * (1 - active), 0, true}}}},
        .values = {{"working_percent", 100 * working}, {"active_percent", 100 * active}}};
    const auto idleLanes = [](const LineFigures& line) {
        return static_cast<double>(line.figures.executions) * warpLanes -
               static_cast<double>(line.figures.threadsOn);
    };
    if (const auto worst = launch.heaviestLines(idleLanes, 1); !worst.empty() && working < 0.9) {
        finding.code = launch.linkToHeaviest(*worst.front(), [](const InstructionRow& row) {
            return row.counts.executions * warpLanes - row.counts.threadsOn;
        });
    }

    const auto threads = launch.series.shape.block.count(),
               lanes = (threads + warpLanes - 1) / warpLanes * warpLanes;
    if (const double unused = 1 - ratio(threads, lanes); unused >= 0.1) {
        finding.title = fmt::format("Blocks of {} leave {} of lanes unused",
                                    counted(threads, "thread"), formatPercent(unused));
        finding.advice = "Make the block size a multiple of 32, such as 128 or 256.";
        finding.code.reset();
        launch.estimate(finding, launch.duration() * unused / 4,
                        "A quarter of the launch's time times the share of unused lanes.");
    }
    return {finding};
}

} // namespace wg
