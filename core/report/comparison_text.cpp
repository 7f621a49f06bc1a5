// What `warpglass diff` prints.
#include "core/base/text.h"
#include "core/report/report.h"
#include "core/report/text_parts.h"

#include <fmt/format.h>

#include <algorithm>

namespace wg {
namespace {

std::string listProblems(const Findings& cured, const Findings& introduced) {
    std::string text;
    for (const auto& finding : cured) {
        text += wrapText(titleWithPlace(finding), "  ", "Cured: ");
    }
    for (const auto& finding : introduced) {
        text += wrapText(titleWithPlace(finding), "  ", "New:   ");
    }
    return text;
}

/// Samples are left out, since they differ between any two runs.
bool differs(const LineChange& line) {
    return line.edited || line.before.executions != line.after.executions ||
           line.before.shared.transactions != line.after.shared.transactions ||
           line.before.global.transactions != line.after.global.transactions;
}

/// Nothing for a kernel in which nothing changed.
std::string kernelText(const KernelChange& kernel) {
    const bool codeDiffers = std::ranges::any_of(kernel.lines, differs);
    std::vector<std::string> parts{listProblems(kernel.cured, kernel.introduced)};
    if (!kernel.metrics.empty() && (codeDiffers || kernel.verdict != KernelChange::WithinNoise)) {
        parts.push_back(toText(metricChangeTable(kernel)));
    }
    if (codeDiffers) {
        parts.push_back(toText(lineChangeTable(kernel)));
    }
    std::erase(parts, "");
    if (parts.empty()) {
        return "";
    }
    return heading(fmt::format("{}: launch {} against launch {}", shortName(kernel.name),
                               kernel.launchBefore, kernel.launchAfter)) +
           join(parts, "\n");
}

} // namespace

std::string comparisonText(const Comparison& comparison) {
    std::string text = wrapText(comparison.summary, "");
    for (const auto& warning : comparison.warnings) {
        text += wrapText(warning, "", "Warning: ");
    }
    if (!comparison.kernels.empty()) {
        text += "\n" + toText(changeTable(comparison));
    }
    const std::string ofProgram = listProblems(comparison.cured, comparison.introduced);
    if (!ofProgram.empty()) {
        text += heading("The program") + ofProgram;
    }
    for (const auto& kernel : comparison.kernels) {
        text += kernelText(kernel);
    }
    return text;
}

} // namespace wg
