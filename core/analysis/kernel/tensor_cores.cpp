// How busy the tensor cores are, or that a matrix product does without them.
#include "core/analysis/instruction_classes.h"
#include "core/analysis/rules.h"
#include "core/session/counters.h"

namespace wg {
namespace {

Finding describeUse(const LaunchFacts& launch, std::uint64_t instructions) {
    const auto busy = launch.counter(counters::tensorBusy);
    const double flops = countFlops(launch.profile).tensor;
    Finding finding{
        .title =
            busy ? fmt::format("Tensor cores are busy {} of the time", formatPercent(*busy / 100))
                 : "The kernel uses tensor cores",
        .explanation =
            "Tensor cores multiply small matrices far faster than the ordinary units, as "
            "long as they are kept fed.",
        .arithmetic = fmt::format("{} tensor instructions did {} operations in {}: {} TFLOP/s.",
                                  formatCount(instructions), formatNumber(flops),
                                  formatTime(launch.duration()),
                                  formatNumber(ratio(flops, launch.duration()) / 1000)),
        .values = {{"tensor_operations", flops}}};
    if (busy) {
        finding.values.emplace_back("busy_percent", *busy);
    }
    if (busy && *busy < 50) {
        finding.advice = "They wait for operands. Use larger tiles for each warp, stage them in "
                         "shared memory, and "
                         "load the next while this one is multiplied.";
    }
    return finding;
}

} // namespace

Findings findTensorCores(const LaunchFacts& launch) {
    const auto executionsOf = [&](auto matches) {
        return sumWhere(launch.profile,
                        [&](const InstructionRow& row) { return matches(*row.instruction); })
            .executions;
    };
    if (const auto tensor = executionsOf(usesTensorCores); tensor > 0) {
        return {describeUse(launch, tensor)};
    }

    const auto halves = executionsOf([](const Instruction& i) {
        return i.opcode() == "HFMA2" && classOf(i) == "Half precision";
    });
    const auto floats = executionsOf([](const Instruction& i) { return i.opcode() == "FFMA"; });
    const auto products = std::max(halves, floats),
               sharedLoads = executionsOf([](const Instruction& i) { return i.opcode() == "LDS"; });
    const bool looksLikeProduct = ratio(products, launch.total.executions) >= 0.2 &&
                                  sharedLoads >= products / 20 && sharedLoads > 0;
    if (!looksLikeProduct || !launch.device ||
        launch.device->properties.major < (halves > floats ? 7 : 8)) {
        return {};
    }
    Finding finding{
        .title = "Tensor cores are idle in what looks like a matrix product",
        .explanation = "The kernel mostly multiplies and adds values from shared memory, as a "
                       "tiled matrix product "
                       "or a convolution does, on the ordinary units.",
        .arithmetic = fmt::format("{} of the instructions are fused multiply-adds in {} precision, "
                                  "and none is a tensor instruction.",
                                  formatPercent(ratio(products, launch.total.executions)),
                                  halves > floats ? "half" : "single"),
        .advice = halves > floats ? "If it is one, call cuBLAS or CUTLASS, or use the wmma API."
                                  : "If it is one, and TF32's 10 bits of precision will do, call "
                                    "cuBLAS or use the wmma API."};
    // Only for halves: for floats, tensor cores would change the result.
    if (halves > floats) {
        launch.estimate(
            finding, launch.duration() / 4,
            "A quarter of the launch's time; tensor cores have 8 times the peak or more.");
    }
    return {finding};
}

} // namespace wg
