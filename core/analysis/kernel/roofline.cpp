// The kernel's arithmetic rate against the most that its traffic to device memory allows.
#include "core/analysis/instruction_classes.h"
#include "core/analysis/rules.h"
#include "core/session/counters.h"

namespace wg {
namespace {

using namespace counters;

constexpr double giga = 1e9;
constexpr double secondsPerNanosecond = 1e-9;

/// From Ampere on, the tensor cores' stated peak is for sparse matrices, and twice the dense one.
constexpr int firstMajorWithSparsity = 8;

/// One kind of arithmetic.
struct Roof {
    const char* name;
    double peak; ///< Operations a second.
    double done; ///< Operations in this launch.
};

bool hasRooflineCounters(const LaunchFacts& launch) {
    const std::array needed{duration, cyclesElapsed, dramRead, dramWritten, dramPeak, floatFmaPeak};
    return std::ranges::none_of(needed, [&](const char* name) {
        const auto value = launch.counter(name);
        return !value || *value < 0;
    });
}

/// A roof that the GPU lacks has a peak of 0.
std::vector<Roof> roofsOf(const LaunchFacts& launch, double seconds) {
    const double hertz = ratio(launch.counterOrZero(cyclesElapsed), seconds);
    const Flops flops = countFlops(launch.profile);

    double tensorPeak = launch.counterOrZero(tensorSparsePeak) * hertz;
    if (launch.device && launch.device->properties.major >= firstMajorWithSparsity) {
        tensorPeak /= 2;
    }
    const double singlePeak = operationsPerFma * launch.counterOrZero(floatFmaPeak) * hertz;
    const double doublePeak = operationsPerFma * launch.counterOrZero(doubleFmaPeak) * hertz;
    // One instruction works on two halves. That roof is shown only for a kernel that uses it.
    const double halfPeak = flops.half > 0 ? 2 * singlePeak : 0;
    return {{.name = "Tensor cores, dense FP16", .peak = tensorPeak, .done = flops.tensor},
            {.name = "Half precision", .peak = halfPeak, .done = flops.half},
            {.name = "Single precision", .peak = singlePeak, .done = flops.single},
            {.name = "Double precision", .peak = doublePeak, .done = flops.doubles}};
}

Chart chartOfRoofs(const std::vector<Roof>& roofs, double bandwidth, double intensity,
                   double rate) {
    Chart chart{.kind = Chart::Roofline,
                .title = "Operations a second",
                .xLabel = "Operations for each byte of device memory"};
    for (const auto& roof : roofs) {
        if (roof.peak > 0) {
            chart.points.push_back(
                {.label = roof.name, .y = roof.peak, .x = roof.peak / bandwidth});
        }
    }
    chart.points.push_back({.label = "This launch", .y = rate, .x = intensity, .marked = true});
    return chart;
}

/// The words for a launch that reaches `share` of the roof above it.
Finding judge(double share, bool isUnderMemoryRoof) {
    Finding finding;
    if (isUnderMemoryRoof) {
        finding.title = fmt::format("Roofline: {} of the memory roof", formatPercent(share));
        finding.explanation = "The kernel does so little arithmetic for each byte that device "
                              "memory sets its highest possible rate.";
    } else {
        finding.title = fmt::format("Roofline: {} of the compute roof", formatPercent(share));
        finding.explanation = "The kernel does enough arithmetic for each byte that the arithmetic "
                              "units set its highest possible rate.";
    }
    if (share < saturatedLoad) {
        finding.advice = "The distance to the roof is what the other stages explain.";
    } else if (isUnderMemoryRoof) {
        finding.advice = "To go faster, do more with each byte: fuse kernels, or reuse data.";
    }
    return finding;
}

} // namespace

Findings findRoofline(const LaunchFacts& launch) {
    if (!hasRooflineCounters(launch)) {
        return {};
    }
    const double seconds = launch.counterOrZero(duration) * secondsPerNanosecond;
    const double bandwidth = launch.counterOrZero(dramPeak);
    const auto roofs = roofsOf(launch, seconds);
    // The launch is judged by the arithmetic that would take longest at its own peak.
    const Roof& main = *std::ranges::max_element(
        roofs, {}, [](const Roof& roof) { return ratio(roof.done, roof.peak); });
    if (main.done == 0 || main.peak == 0 || bandwidth == 0) {
        return {};
    }

    // A kernel that works wholly in the caches still needs a place on the chart.
    const double bytes = std::max<double>(
        launch.counterOrZero(dramRead) + launch.counterOrZero(dramWritten), sectorBytes);
    const double intensity = main.done / bytes;
    const double rate = main.done / seconds;
    const double bound = std::min(main.peak, intensity * bandwidth);

    Finding finding = judge(rate / bound, bound < main.peak);
    finding.arithmetic =
        fmt::format("{}: {} operations / {} = {} a byte. It ran at {} GFLOP/s; the roof is the "
                    "lower of {} GFLOP/s and {} × {}.",
                    main.name, formatNumber(main.done), formatBytes(bytes), formatNumber(intensity),
                    formatNumber(rate / giga), formatNumber(main.peak / giga),
                    formatNumber(intensity), formatRate(bandwidth));
    finding.charts = {chartOfRoofs(roofs, bandwidth, intensity, rate)};
    finding.values = {
        {"operations_per_byte", intensity}, {"operations_per_second", rate}, {"roof", bound}};
    return {finding};
}

} // namespace wg
