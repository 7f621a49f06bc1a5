// The kernel's arithmetic rate against the most that its traffic to device memory allows.
#include "core/analysis/instruction_classes.h"
#include "core/analysis/rules.h"
#include "core/session/counters.h"

namespace wg {

Findings findRoofline(const LaunchFacts& launch) {
    using namespace counters;
    for (const char* name :
         {duration, cyclesElapsed, dramRead, dramWritten, dramPeak, floatFmaPeak}) {
        if (launch.counter(name).value_or(-1) < 0) {
            return {};
        }
    }
    const auto value = [&](const char* name) { return launch.counter(name).value_or(0); };
    const double seconds = value(duration) * 1e-9, hertz = ratio(value(cyclesElapsed), seconds),
                 bandwidth = value(dramPeak);
    const Flops flops = countFlops(launch.profile);
    const bool hasSparsity =
        launch.device && launch.device->properties.major >= 8; // which doubles the stated peak

    struct Roof {
        const char* name;
        double peak, done;
    };
    const std::array roofs{
        Roof{"Tensor cores, dense FP16", value(tensorSparsePeak) * hertz / (hasSparsity ? 2 : 1),
             flops.tensor},
        Roof{"Half precision", flops.half > 0 ? 4 * value(floatFmaPeak) * hertz : 0, flops.half},
        Roof{"Single precision", 2 * value(floatFmaPeak) * hertz, flops.single},
        Roof{"Double precision", 2 * value(doubleFmaPeak) * hertz, flops.doubles}};
    const Roof& main = *std::ranges::max_element(
        roofs, {}, [](const Roof& roof) { return ratio(roof.done, roof.peak); });
    if (main.done == 0 || main.peak == 0 || bandwidth == 0) {
        return {};
    }

    const double bytes = std::max<double>(value(dramRead) + value(dramWritten), sectorBytes);
    const double intensity = main.done / bytes, rate = main.done / seconds,
                 bound = std::min(main.peak, intensity * bandwidth);
    Chart chart{Chart::Roofline,
                "Operations a second",
                Chart::Plain,
                {},
                "Operations for each byte of device memory"};
    for (const auto& roof : roofs) {
        if (roof.peak > 0) {
            chart.points.push_back({roof.name, roof.peak, roof.peak / bandwidth});
        }
    }
    chart.points.push_back({"This launch", rate, intensity, true});
    const bool underSlope = bound < main.peak;
    return {
        {.title = fmt::format("Roofline: {} of the {} roof", formatPercent(rate / bound),
                              underSlope ? "memory" : "compute"),
         .explanation =
             underSlope
                 ? "The kernel does so little arithmetic for each byte that device memory sets "
                   "its highest possible rate."
                 : "The kernel does enough arithmetic for each byte that the arithmetic units "
                   "set its highest possible rate.",
         .arithmetic = fmt::format(
             "{}: {} operations / {} = {} a byte. It ran at {} GFLOP/s; the roof is the "
             "lower of {} GFLOP/s and {} × {}.",
             main.name, formatNumber(main.done), formatBytes(bytes), formatNumber(intensity),
             formatNumber(rate / 1e9), formatNumber(main.peak / 1e9), formatNumber(intensity),
             formatRate(bandwidth)),
         .advice = rate / bound >= LaunchFacts::saturated
                       ? (underSlope
                              ? "To go faster, do more with each byte: fuse kernels, or reuse data."
                              : "")
                       : "The distance to the roof is what the other stages explain.",
         .charts = {chart},
         .values = {{"operations_per_byte", intensity},
                    {"operations_per_second", rate},
                    {"roof", bound}}}};
}

} // namespace wg
