#include "core/report/text_parts.h"

#include "core/analysis/variants.h"
#include "core/base/text.h"
#include "core/report/tables.h"

#include <fmt/format.h>

namespace wg {
namespace {

std::string placeOf(const Finding& finding) {
    if (finding.place()) {
        return ", at " + finding.place()->text;
    }
    return "";
}

} // namespace

std::string heading(std::string_view title) {
    return fmt::format("\n== {} ==\n\n", printable(title));
}

std::string titleWithPlace(const Finding& finding) {
    return finding.title + placeOf(finding);
}

std::string titleWithKernel(const Finding& finding) {
    if (finding.kernel.empty()) {
        return titleWithPlace(finding);
    }
    return fmt::format("{}, in {} (launch {}){}", finding.title,
                       kernelLabel(finding.kernel, finding.variant), finding.launch,
                       placeOf(finding));
}

std::string sourceAt(const Session& session, const CodeLink& link) {
    const auto lines = sourceLinesOf(session, link.file);
    if (link.line < 1 || link.line > std::ssize(lines)) {
        return "";
    }
    return std::string(trim(lines[link.line - 1]));
}

std::string sourceText(const Session& session, const Finding& finding, std::string_view indent) {
    std::string text;
    const auto addLine = [&](std::string_view label, const std::string& content) {
        if (!content.empty()) {
            text +=
                clipped(fmt::format("{}{}{}", indent, label, printable(content)), textWidth) + "\n";
        }
    };
    if (finding.place()) {
        addLine("Source: ", sourceAt(session, *finding.place()));
    }
    if (finding.otherPlace()) {
        const std::string source = sourceAt(session, *finding.otherPlace());
        addLine("See:    ", source.empty() ? finding.otherPlace()->text
                                           : finding.otherPlace()->text + ": " + source);
    }
    return text;
}

} // namespace wg
