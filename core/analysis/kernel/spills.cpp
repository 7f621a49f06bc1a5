// Traffic to local memory: spilled registers, and arrays that could not live in registers.
#include "core/analysis/rules.h"

namespace wg {

Findings findSpills(const LaunchFacts& launch) {
    const auto lines =
        launch.heaviestLines([](const LineFigures& line) { return line.figures.localSectors; }, 1);
    if (lines.empty()) {
        return {};
    }
    const auto isLocalAccess = [](const InstructionRow& row) {
        return row.counts.localSectors > 0;
    };
    const auto accesses = sumWhere(launch.profile, isLocalAccess).executions;
    Finding finding{
        .title = fmt::format("Local memory: {} of all instructions",
                             formatPercent(ratio(accesses, launch.total.executions))),
        .explanation =
            "Values that do not fit in registers are spilled to local memory, which is as slow as "
            "global memory. So are arrays whose index is not known at compile time.",
        .arithmetic = fmt::format(
            "{} accesses moved {}, {} of it on this line. Each thread has {} registers.",
            formatCount(accesses), formatBytes(launch.total.localSectors * sectorBytes),
            formatPercent(ratio(lines.front()->figures.localSectors, launch.total.localSectors)),
            launch.series.shape.registers),
        .advice = "Allow more registers (loosen __launch_bounds__ or -maxrregcount), keep fewer "
                  "values alive, or unroll the loops that index an array. This flag makes nvcc "
                  "print each kernel's spills.",
        .snippet = "-Xptxas -v",
        .code = launch.linkToHeaviest(
            *lines.front(), [](const InstructionRow& row) { return row.counts.localSectors; }),
        .values = {{"local_accesses", accesses}, {"local_sectors", launch.total.localSectors}}};
    launch.estimate(finding, launch.timeOfCycles(accesses) / hiddenByOtherWork,
                    "One cycle of a multiprocessor for each local access, halved because other "
                    "work may hide it.");
    return {finding};
}

} // namespace wg
