// Why a launch has no source lines, or its lines have no code.
#include "core/analysis/instruction_classes.h"
#include "core/analysis/rules.h"
#include "core/code/mapping.h"

#include <set>

namespace wg {
namespace {

Finding findingFrom(const Diagnosis& diagnosis, Severity severity) {
    return {.severity = severity,
            .title = diagnosis.title,
            .explanation = diagnosis.cause,
            .advice = diagnosis.cure,
            .snippet = diagnosis.flag};
}

/// The lines within the kernel that begin a loop and have no instruction.
std::vector<std::string> vanishedLoops(const LaunchFacts& launch) {
    const Location* first = launch.lines.front().location;
    const auto source =
        first ? launch.session.sources.find(first->file) : launch.session.sources.end();
    if (source == launch.session.sources.end() || !source->second.text) {
        return {};
    }
    const auto text = splitLines(*source->second.text);
    const auto mapped = figuresInFile(launch.profile, first->file);
    std::vector<std::string> loops;
    for (int line = std::max(1, mapped.begin()->first);
         line <= std::min<std::int64_t>(mapped.rbegin()->first, std::ssize(text)); ++line) {
        const auto code = trim(text[line - 1]);
        if (!mapped.contains(line) && (code.starts_with("for") || code.starts_with("while"))) {
            loops.push_back(std::to_string(line));
        }
    }
    return loops;
}

std::optional<Finding> findEmptyKernel(const LaunchFacts& launch) {
    const auto& rows = launch.profile.rows;
    const auto doesNothing = [](const InstructionRow& row) {
        return row.instruction->opcode() == "EXIT" || classOf(*row.instruction) == "Moves" ||
               classOf(*row.instruction) == "Constants";
    };
    if (rows.empty() || !std::ranges::all_of(rows, doesNothing)) {
        return std::nullopt;
    }
    const auto loops = vanishedLoops(launch);
    const auto what =
        loops.empty()
            ? "The kernel"
            : fmt::format("The {} {}", loops.size() == 1 ? "loop on line" : "loops on lines",
                          join(loops, " and "));
    return Finding{
        .severity = Severity::Problem,
        .title = what + " compiled to nothing",
        .explanation =
            "The code was optimised away: the compiler removes whatever has no effect on "
            "memory, so those lines have no instructions and no figures.",
        .arithmetic = fmt::format("The whole kernel is {}, and none computes or stores anything.",
                                  counted(rows.size(), "instruction")),
        .advice = "Store a result that depends on the work, so that the compiler has to keep it.",
        .code = linkTo(launch.profile, 0)};
}

} // namespace

Findings findSourceMapping(const LaunchFacts& launch) {
    if (launch.profile.outcomes.empty()) {
        return {
            {.title = "Only the timeline was recorded for this launch",
             .explanation = "Source lines and their figures come from the analysis passes, which "
                            "run the program again.",
             .advice =
                 launch.session.recording.command.program.empty()
                     ? "This session has no program to run. Record one: warpglass record --analyze "
                       "-- PROGRAM"
                     : fmt::format(
                           "Choose Analyze This Kernel in the window, or run: warpglass analyze "
                           "SESSION --launch {}",
                           launch.id)}};
    }
    Findings findings;
    std::set<Mapping> causes;
    std::set<std::string_view> files;
    for (const auto& function : launch.profile.functions) {
        // The compiler's own helpers, such as that for a division, never have lines.
        const auto diagnosis =
            function->symbol.starts_with("__cuda_") ? std::nullopt : explain(*function);
        if (diagnosis && causes.insert(function->mapping).second) {
            findings.push_back(findingFrom(*diagnosis, function->mapping == Mapping::VendorLibrary
                                                           ? Severity::Note
                                                           : Severity::Problem));
        }
        for (const auto& location : function->locations) {
            files.insert(location.file);
        }
    }
    for (const auto path : files) {
        if (const auto file = launch.session.sources.find(path);
            file != launch.session.sources.end() && file->second.state != SourceState::Toolkit) {
            if (const auto diagnosis = explain(file->second)) {
                findings.push_back(findingFrom(*diagnosis, Severity::Note));
            }
        }
    }
    if (const auto empty = findEmptyKernel(launch)) {
        findings.push_back(*empty);
    }
    return findings;
}

} // namespace wg
