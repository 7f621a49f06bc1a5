// How busy each kind of arithmetic unit is.
#include "core/analysis/rules.h"

namespace wg {

Findings findUnitUtilisation(const LaunchFacts& launch) {
    const auto loads = launch.computeLoads();
    if (loads.empty()) {
        return {};
    }
    const auto [name, busy] = loads.front();
    const std::map<std::string_view, const char*> cures{
        {"Special functions",
         "This unit also converts between types, and serves divisions. Hoist those out of "
         "loops, and multiply by a reciprocal."},
        {"Double precision", "Use single precision where it will do."},
        {"Integer and logic",
         "Simplify the index arithmetic: use 32-bit indices, hoist them out of loops, and "
         "make divisors constant."}};
    Finding finding{.title = busy >= LaunchFacts::saturated
                                 ? fmt::format("Busiest unit: {}, at {}", name, formatPercent(busy))
                                 : "No arithmetic unit is near its peak",
                    .explanation = "Each kind of instruction has its own unit, and the busiest one "
                                   "bounds the kernel's speed.",
                    .arithmetic = fmt::format("{} ran at {} of its peak over the launch.", name,
                                              formatPercent(busy)),
                    .charts = {chartOfLoads("Share of peak", loads)},
                    .values = {{"busiest_percent", 100 * busy}}};
    if (busy >= LaunchFacts::saturated) {
        finding.advice =
            cures.contains(name)
                ? cures.at(name)
                : "The unit is well used. Only an algorithm that needs fewer operations is faster.";
    }
    return {finding};
}

} // namespace wg
