// Grids that leave multiprocessors idle: throughout, or in a last, thin wave.
#include "core/analysis/occupancy.h"
#include "core/analysis/rules.h"

#include <cmath>

namespace wg {

Findings findSmallGrid(const LaunchFacts& launch) {
    if (!launch.device || isNcclKernel(launch.series.name)) {
        return {}; // those leave room for others on purpose
    }
    const auto blocks = launch.series.shape.grid.count();
    const auto multiprocessors = launch.device->properties.multiprocessors;
    constexpr double shortestWorthSplitting = 10'000;
    if (const double used = ratio(blocks, multiprocessors); used <= 0.75) {
        Finding finding{
            .title = fmt::format("Small grid: {} for {} multiprocessors", counted(blocks, "block"),
                                 multiprocessors),
            .explanation = "A block runs on one multiprocessor, so the others have nothing to do.",
            .arithmetic = fmt::format("{} / {} = {} of the GPU is used.", blocks, multiprocessors,
                                      formatPercent(used)),
            .advice = fmt::format(
                "If the work can be split, launch at least {} blocks, and better several times "
                "that. Or run other kernels beside it, on other streams.",
                multiprocessors),
            .values = {{"blocks", blocks}, {"multiprocessors", multiprocessors}}};
        if (launch.duration() >= shortestWorthSplitting) {
            launch.estimate(finding, launch.duration() * (1 - used) / 10,
                            "A tenth of the launch's time times the idle share of the GPU, because "
                            "not all work can be split.");
        }
        return {finding};
    }
    const auto fit = theoreticalOccupancy(launch.device->properties, launch.series.shape);
    const double waves =
                     fit ? ratio(blocks, static_cast<double>(fit->blocks) * multiprocessors) : 0,
                 lastWave = waves - std::floor(waves);
    if (waves <= 1 || waves > 3 || lastWave == 0 || lastWave > 0.3) {
        return {};
    }
    return {{.title = fmt::format("The last wave of blocks is {} full", formatPercent(lastWave)),
             .explanation = "The GPU runs blocks in waves. A few blocks left over can take as long "
                            "as a full wave.",
             .arithmetic = fmt::format(
                 "{} blocks / ({} multiprocessors × {} at a time) = {} waves.", formatCount(blocks),
                 multiprocessors, fit->blocks, formatNumber(waves)),
             .advice = fmt::format("Launch a multiple of {} blocks, with a grid-stride loop, or "
                                   "many more and smaller ones.",
                                   formatCount(fit->blocks * multiprocessors)),
             .values = {{"waves", waves}}}};
}

} // namespace wg
