// Lines that convert floats to doubles, compute, and convert back: the mark of a constant without
// its f.
#include "core/analysis/instruction_classes.h"
#include "core/analysis/rules.h"

namespace wg {

Findings findDoublePrecision(const LaunchFacts& launch) {
    const auto executionsOf = [&](const LineFigures& line, auto matches) {
        std::uint64_t count = 0;
        for (const auto row : line.rows) {
            count += matches(*launch.profile.rows[row].instruction)
                         ? launch.profile.rows[row].counts.executions
                         : 0;
        }
        return count;
    };
    const auto widens = [](const Instruction& instruction) {
        return instruction.mnemonic().starts_with("F2F.F64.F32");
    };
    const auto narrows = [](const Instruction& instruction) {
        return instruction.mnemonic().starts_with("F2F.F32.F64");
    };
    const auto computes = [](const Instruction& instruction) {
        return classOf(instruction) == "Double precision";
    };
    // Without lines, the three kinds of instruction cannot be seen together, and the whole kernel
    // stands for the line.
    LineFigures unmapped;
    for (const auto& line : launch.lines) {
        if (!line.location) {
            unmapped.rows.insert(unmapped.rows.end(), line.rows.begin(), line.rows.end());
        }
    }
    auto lines = launch.heaviestLines(
        [&](const LineFigures& line) { return line.location ? executionsOf(line, widens) : 0; }, 5);
    lines.push_back(&unmapped);

    Findings findings;
    for (const auto* line : lines) {
        const auto up = executionsOf(*line, widens), down = executionsOf(*line, narrows),
                   arithmetic = executionsOf(*line, computes);
        // A sum that is kept in a double on purpose is widened into, but seldom narrowed.
        if (up == 0 || arithmetic == 0 || down < up / 8 + 1) {
            continue;
        }
        Finding finding{
            .title = "Double precision by accident",
            .explanation = "Floats are converted to double, computed with, and converted back. A "
                           "constant such as "
                           "0.5, or a function such as sqrt on a double, does that. On most GPUs "
                           "it is 32 to 64 "
                           "times slower than single precision.",
            .arithmetic = fmt::format(
                "{} conversions to double, {} double-precision instructions, {} conversions back.",
                formatCount(up), formatCount(arithmetic), formatCount(down)),
            .advice = "Write 0.5f for 0.5, and sqrtf or expf for sqrt or exp. This flag makes nvcc "
                      "warn of each "
                      "use of doubles.",
            .snippet = "-Xptxas --warn-on-double-precision-use",
            .code = launch.linkToHeaviest(*line,
                                          [&](const InstructionRow& row) {
                                              return computes(*row.instruction)
                                                         ? row.counts.executions
                                                         : 0;
                                          }),
            .values = {{"conversions", up + down}}};
        launch.estimate(
            finding, launch.timeOfCycles(up + down),
            "Two cycles of a multiprocessor for each conversion, the best of any GPU, halved.");
        findings.push_back(std::move(finding));
    }
    return findings;
}

} // namespace wg
