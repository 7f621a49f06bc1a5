// What holds a kernel back: compute, bandwidth or latency.
#include "core/analysis/rules.h"

namespace wg {

Findings findLimiter(const LaunchFacts& launch) {
    const auto computeLoads = launch.computeLoads();
    const auto memoryLoads = launch.memoryLoads();
    if (computeLoads.empty() || memoryLoads.empty()) {
        return {};
    }
    const UnitLoad compute = computeLoads.front();
    const UnitLoad memory = memoryLoads.front();
    Finding finding{
        .arithmetic =
            fmt::format("The busiest compute unit ({}) ran at {} of its peak, and the busiest part "
                        "of memory ({}) at {}. From {} up, a unit counts as the limit.",
                        compute.name, formatPercent(compute.busy), memory.name,
                        formatPercent(memory.busy), formatPercent(saturatedLoad)),
        .charts = {chartOfLoads("Share of peak",
                                {{"Compute", compute.busy}, {"Memory", memory.busy}})},
        .values = {{"compute_percent", 100 * compute.busy}, {"memory_percent", 100 * memory.busy}}};
    if (launch.isLatencyBound()) {
        finding.title = "Limited by latency";
        finding.explanation = "Neither the arithmetic units nor memory is kept busy: the warps "
                              "spend their time waiting, or there are too few of them.";
        finding.advice = "Look at the grid size, the occupancy and the stalls.";
    } else if (compute.busy > memory.busy) {
        finding.title = "Limited by compute";
        finding.explanation = "The multiprocessors are close to their peak, so only fewer or "
                              "cheaper instructions make this kernel faster.";
        finding.advice = "Look at divergence, the instruction mix and the unit utilisation.";
    } else {
        finding.title = "Limited by memory bandwidth";
        finding.explanation = "A part of the memory system is close to its peak, so only less "
                              "traffic through it makes this kernel faster.";
        finding.advice = "Look at the access patterns and the memory hierarchy.";
    }
    return {finding};
}

} // namespace wg
