// How many warps fit on a multiprocessor, what limits them, and what would change it.
#include "core/analysis/occupancy.h"
#include "core/analysis/rules.h"
#include "core/session/counters.h"

#include <set>

namespace wg {
namespace {

/// Occupancy as one thing runs from `step` to `last`, with the launch's own value marked.
Chart whatIf(const LaunchFacts& launch, const char* label, std::uint32_t own, std::uint32_t step,
             std::int64_t last, void (*change)(LaunchShape&, std::uint32_t), double scale = 1) {
    constexpr std::size_t mostPoints = 512;
    Chart chart{Chart::Curve, "Occupancy", Chart::Percent, {}, label};
    std::set<std::uint32_t> values{own};
    for (std::uint32_t value = step; value <= last && values.size() < mostPoints; value += step) {
        values.insert(value);
    }
    for (const auto value : values) {
        LaunchShape shape = launch.series.shape;
        change(shape, value);
        if (const auto fit = theoreticalOccupancy(launch.device->properties, shape)) {
            chart.points.push_back({"", 100 * fit->fraction, value / scale, value == own});
        }
    }
    return chart;
}

std::string_view adviceFor(Occupancy::Limit limit) {
    switch (limit) {
    case Occupancy::Registers:
        return "Use fewer registers: keep fewer values alive, or set __launch_bounds__ and check "
               "that nothing "
               "spills.";
    case Occupancy::SharedMemory:
        return "Use less shared memory for each block, or more threads for the same amount.";
    default: return "Choose a block size from the top of the first curve, such as 128 or 256.";
    }
}

} // namespace

Findings findOccupancy(const LaunchFacts& launch) {
    const LaunchShape& shape = launch.series.shape;
    const auto fit =
        launch.device ? theoreticalOccupancy(launch.device->properties, shape) : std::nullopt;
    if (!fit) {
        return {};
    }
    const DeviceProperties& device = launch.device->properties;
    const auto achieved = launch.counter(counters::occupancy);
    const auto shared = shape.staticShared + shape.dynamicShared;
    Finding finding{
        .title = fmt::format("Occupancy: {} possible{}", formatPercent(fit->fraction),
                             achieved ? ", " + formatPercent(*achieved / 100) + " achieved" : ""),
        .explanation = "A multiprocessor hides one warp's waiting by running others, so it needs "
                       "enough of them. "
                       "More does not help a kernel that already keeps a unit busy.",
        .arithmetic = fmt::format(
            "With {}, {} registers a thread and {} of shared memory, {} of {} warps fit ({}){}.",
            counted(shape.block.count(), "thread"), shape.registers, formatBytes(shared),
            fit->warps, device.warpsPerMultiprocessor, counted(fit->blocks, "block"),
            fit->fraction < 1 ? fmt::format(", limited by {}", nameOf(fit->limit)) : ""),
        .values = {{"theoretical_percent", 100 * fit->fraction},
                   {"blocks_per_multiprocessor", fit->blocks}}};
    finding.charts = {
        whatIf(launch, "Threads in a block", shape.block.count(), 32, device.threadsPerBlock,
               [](LaunchShape& s, std::uint32_t threads) { s.block = {threads, 1, 1}; }),
        whatIf(launch, "Registers for a thread", shape.registers, 8, 255,
               [](LaunchShape& s, std::uint32_t registers) { s.registers = registers; }),
        whatIf(
            launch, "Shared memory for a block, KiB", shared, 2048,
            device.sharedPerMultiprocessor - 1024,
            [](LaunchShape& s, std::uint32_t bytes) {
                std::tie(s.staticShared, s.dynamicShared) = std::pair(0, bytes);
            },
            1024)};

    const bool blocksAreWaiting =
        shape.grid.count() > static_cast<std::uint64_t>(fit->blocks * device.multiprocessors);
    if (fit->fraction < 0.5 && blocksAreWaiting) {
        finding.advice = adviceFor(fit->limit);
        if (launch.isLatencyBound()) {
            launch.estimate(finding,
                            launch.duration() *
                                (1 - launch.busiestLoad() / LaunchFacts::saturated) / 4,
                            "A quarter of the time that would be saved if more warps brought the "
                            "busiest unit up to 60%.");
        }
    }
    return {finding};
}

} // namespace wg
