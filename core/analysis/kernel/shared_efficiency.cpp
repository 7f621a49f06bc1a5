// Accounts for all of shared memory's capacity, so that a low efficiency is not taken for
// conflicts.
#include "core/analysis/rules.h"
#include "core/memory/lane_map.h"

namespace wg {

Findings findSharedEfficiency(const LaunchFacts& launch) {
    const AccessTotals& totals = launch.total.sharedDetail;
    if (totals.transactions == 0) {
        return {};
    }
    const auto split = splitEfficiency(totals);
    const auto extra = totals.transactions - totals.ideal;
    Finding finding{
        .title = fmt::format("Shared efficiency is {}{}", formatPercent(split.useful),
                             extra == 0 ? ", with no conflicts" : ""),
        .explanation =
            "A wavefront can carry 128 bytes, and efficiency is the share of them that were "
            "distinct and wanted. Only conflicts cost extra wavefronts.",
        .arithmetic = fmt::format("{} distinct bytes / (128 × {} wavefronts): {}. {}.",
                                  formatCount(totals.usefulBytes), formatCount(totals.transactions),
                                  describe(split),
                                  counted(extra, "wavefront is extra", "wavefronts are extra")),
        .charts = {{Chart::Bars,
                    "Where the capacity went",
                    Chart::Percent,
                    {{"Useful", 100 * split.useful},
                     {"Conflicts", 100 * split.conflicts, 0, true},
                     {"Broadcast", 100 * split.broadcast},
                     {"Narrow accesses", 100 * split.narrow},
                     {"Idle lanes", 100 * split.idle}}}},
        .values = {{"useful_percent", 100 * split.useful},
                   {"conflicts_percent", 100 * split.conflicts},
                   {"broadcast_percent", 100 * split.broadcast},
                   {"narrow_percent", 100 * split.narrow},
                   {"idle_percent", 100 * split.idle},
                   {"extra_wavefronts", extra}}};
    if (split.broadcast > 0) {
        finding.explanation +=
            " A broadcast, in which several lanes read the same word, lowers the figure but "
            "costs no extra wavefront.";
    }
    if (split.narrow >= 0.1) {
        finding.advice = "Accesses of 1 or 2 bytes use part of a word. Packing them, as in half2 "
                         "or uchar4, takes "
                         "fewer instructions.";
    } else if (extra == 0) {
        finding.advice = "There is nothing to cure in the access pattern.";
    }
    return {finding};
}

} // namespace wg
