#include "core/base/text.h"
#include "core/report/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

namespace wg {
namespace {

std::string heading(std::string_view title) {
    return fmt::format("\n== {} ==\n\n", printable(title));
}

Table firstRows(Table table, std::size_t count) {
    if (table.rows.size() > count) {
        table.rows.resize(count);
    }
    return table;
}

std::string titleLine(const Finding& finding, bool withKernel) {
    std::string text = finding.title;
    if (withKernel && !finding.kernel.empty()) {
        text += fmt::format(", in {} (launch {})", shortName(finding.kernel), finding.launch);
    }
    return finding.code ? fmt::format("{}, at {}", text, finding.code->text) : text;
}

class TextWriter {
public:
    explicit TextWriter(const Report& report) : report_(report), session_(report.session) {}

    std::string write() {
        if (report_.wants("summary")) {
            addSummary();
        }
        if (report_.wants("findings")) {
            addProgramFindings();
        }
        if (report_.options.sections != std::vector<std::string>{"summary"}) {
            for (const auto* launch : report_.launches) {
                addLaunch(*launch);
            }
        }
        return text_.substr(text_.starts_with('\n') ? 1 : 0);
    }

private:
    void addSummary() {
        const Recording& recording = session_.recording;
        text_ += wrapText(shellJoin(recording.command.arguments), "", "Program:  ");
        text_ += wrapText(recording.command.host, "", "Host:     ") +
                 wrapText(describeGpus(session_.trace), "", "GPU:      ") +
                 wrapText(recording.recordedAt, "", "Recorded: ");
        for (const auto& warning : warningsOf(recording)) {
            text_ += wrapText(warning, "", "Warning:  ");
        }
        text_ += heading("Verdict");
        for (const auto& line : report_.analysis.verdict) {
            text_ += wrapText(line, "  ");
        }
        text_ += heading("Summary");
        constexpr std::size_t longestList = 12;
        std::vector<std::string> tables;
        for (const auto& table : {kernelTable(report_.analysis.kernels), copyTable(session_.trace),
                                  firstRows(callTable(session_.trace), longestList),
                                  firstRows(rangeTable(session_.trace), longestList)}) {
            if (!table.rows.empty()) {
                tables.push_back(toText(table));
            }
        }
        text_ += tables.empty() ? "  Nothing was recorded.\n" : join(tables, "\n");
    }

    void addProgramFindings() {
        if (!report_.analysis.ranked.empty()) {
            text_ += heading("Problems, the largest saving first");
        }
        for (int number = 0; const auto& finding : report_.analysis.ranked) {
            text_ += (number > 0 ? "\n" : "") +
                     wrapText(titleLine(finding, true), "", fmt::format("{:>3}. ", number + 1));
            addBody(finding, "     ", true);
            ++number;
        }
        bool headed = false;
        for (const auto& finding : report_.analysis.program) {
            if (finding.severity == Severity::Problem) {
                continue;
            }
            if (!std::exchange(headed, true)) {
                text_ += heading("Notes on the program");
            }
            addBrief(finding);
        }
    }

    /// Unless `inFull`, a sentence that has been printed before is left out.
    void addBody(const Finding& finding, std::string_view indent, bool inFull) {
        const auto fresh = [&](const std::string& sentence) {
            return printed_.insert(sentence).second || inFull ? sentence : "";
        };
        text_ += wrapText(fresh(finding.explanation), indent) +
                 wrapText(finding.arithmetic, indent) +
                 wrapText(fresh(finding.advice), indent, "Change: ") +
                 wrapText(finding.snippet, indent, "Copy:   ");
        if (inFull) {
            text_ += wrapText(describeSaving(finding), indent, "Saves:  ");
        }
    }

    void addBrief(const Finding& finding) {
        text_ += wrapText(titleLine(finding, false), "  ",
                          finding.severity == Severity::Problem ? "! " : "- ");
        addBody(finding, "      ", false);
    }

    void addLaunch(const LaunchFacts& launch) {
        text_ +=
            heading(fmt::format("Launch {}: {}, {}, {}", launch.id, shortName(launch.series.name),
                                formatTime(launch.duration()), describeShape(launch.series.shape)));
        const auto& sections = report_.options.sections;
        const bool hasUnmapped = std::ranges::any_of(
            launch.lines, [](const LineFigures& line) { return !line.location; });
        std::vector<std::string> parts;
        if (report_.wants("source") && !launch.lines.empty()) {
            parts.push_back(annotatedSource(launch));
        }
        if (!launch.profile.rows.empty() && (std::ranges::count(sections, "sass") > 0 ||
                                             (report_.wants("source") && hasUnmapped))) {
            parts.push_back(toText(instructionTable({&launch})));
        }
        if (report_.wants("metrics") && (!launch.profile.outcomes.empty() || !sections.empty())) {
            parts.push_back(metrics(launch));
        }
        std::erase(parts, "");
        for (const auto& finding : report_.analysis.launches.at(launch.id)) {
            if (report_.wants("findings") || finding.rule == "source-mapping") {
                addBrief(finding);
            }
        }
        for (const auto& part : parts) {
            text_ += (text_.ends_with("\n\n") ? "" : "\n") + part;
        }
    }

    /// With their definitions when they were asked for; otherwise the familiar ones that have
    /// values, in two columns.
    std::string metrics(const LaunchFacts& launch) const {
        const bool askedFor = !report_.options.sections.empty();
        Table table = metricTable({&launch}, askedFor ? report_.metrics : familiarMetrics());
        if (askedFor) {
            return toText(table);
        }
        std::erase_if(table.rows, [](const auto& row) {
            return std::holds_alternative<std::monostate>(row[3].value);
        });
        Table folded{"", {{"", "Metric"}, {"", "Value"}, {"", "  Metric"}, {"", "Value"}}};
        for (std::size_t left = 0, half = (table.rows.size() + 1) / 2; left < half; ++left) {
            const auto right =
                left + half < table.rows.size() ? table.rows[left + half] : std::vector<Cell>(4);
            folded.rows.push_back({table.rows[left][2], table.rows[left][3],
                                   textCell("  " + right[2].text), right[3]});
        }
        return toText(folded);
    }

    static std::string annotatedSource(const LaunchFacts& launch) {
        const Table table = sourceTable({&launch});
        const std::string aligned = toText(table);
        const auto rows = splitLines(aligned);
        std::string text, patterns;
        std::string_view file;
        for (std::size_t index = 0; const auto& line : launch.lines) {
            if (!line.location) {
                continue;
            }
            if (std::exchange(file, line.location->file) != line.location->file) {
                text += fmt::format("  {}\n{}\n", printable(file), rows.front());
            }
            text += fmt::format("{}\n", rows[++index]);
            for (const auto space : {Space::Shared, Space::Global}) {
                patterns += accessPicture(launch, line, space);
            }
        }
        return patterns.empty() ? text : text + "\n" + patterns;
    }

    static std::string accessPicture(const LaunchFacts& launch, const LineFigures& line,
                                     Space space) {
        const AccessTotals& totals =
            space == Space::Shared ? line.figures.sharedDetail : line.figures.globalDetail;
        if (totals.accesses == 0) {
            return "";
        }
        std::string text = wrapText(space == Space::Shared
                                        ? fmt::format("Line {}, shared: {}", line.location->line,
                                                      describe(splitEfficiency(totals)))
                                        : fmt::format("Line {}, global: {} B asked for; moved {}",
                                                      line.location->line,
                                                      formatCount(line.figures.globalBytesAsked),
                                                      describeTransactions(totals)),
                                    "  ");
        const auto worst = launch.linkToHeaviest(line, [&](const InstructionRow& row) {
            return launch.profile.traffic(row, space).extra();
        });
        const auto* site = launch.profile.rows[worst.row].site(space);
        if (totals.transactions > totals.ideal && site && site->modelled && worstPattern(*site)) {
            text += laneMapText(mapLanes(*worstPattern(*site), site->kind), space, "      ", 3);
        }
        return text;
    }

    const Report& report_;
    const Session& session_;
    std::set<std::string> printed_;
    std::string text_;
};

std::string listChanges(const Findings& findings, std::string_view label) {
    std::string text;
    for (const auto& finding : findings) {
        text += wrapText(titleLine(finding, false), "  ", label);
    }
    return text;
}

} // namespace

std::string describeSaving(const Finding& finding) {
    if (finding.savedTime <= 0) {
        return "";
    }
    return fmt::format(
        "About {}{}. {}", formatTime(finding.savedTime),
        finding.launches > 1 ? " over " + counted(finding.launches, "launch", "launches") : "",
        finding.estimate);
}

std::string describeGpus(const Trace& trace) {
    std::set<std::string> gpus;
    for (const auto& device : trace.devices) {
        gpus.insert(
            fmt::format("{} ({} multiprocessors)", device.name, device.properties.multiprocessors));
    }
    return join({gpus.begin(), gpus.end()}, ", ");
}

std::string warningLine(const Finding& finding, std::string_view severity) {
    const bool hasLine = finding.code && !finding.code->file.empty();
    return printable(fmt::format(
               "{}: {}: {}{}. {}{}[{}]",
               hasLine ? fmt::format("{}:{}", finding.code->file, finding.code->line) : "warpglass",
               severity, finding.title,
               finding.kernel.empty() ? "" : ", in " + shortName(finding.kernel), finding.advice,
               finding.advice.empty() ? "" : " ", finding.rule)) +
           "\n";
}

std::string reportWarnings(const Report& report) {
    std::string text;
    for (const auto& finding : report.analysis.ranked) {
        text += warningLine(finding, "warning");
    }
    return text;
}

std::string reportText(const Report& report) {
    return TextWriter(report).write();
}

std::string briefSummary(const Session& session, const Analysis* analysis) {
    constexpr std::size_t shownKernels = 8, shownProblems = 5;
    Table kernels = kernelTable(summarizeKernels(session));
    const auto count = kernels.rows.size();
    for (auto& column : kernels.columns) {
        if (column.key == "grid" || column.key == "block" || column.key == "registers") {
            column.title.clear();
        }
    }
    std::string text = count > 0 ? toText(firstRows(kernels, shownKernels)) : "";
    if (count > shownKernels) {
        text += fmt::format("  and {}\n", counted(count - shownKernels, "more kernel"));
    }
    for (std::size_t i = 0; analysis && i < std::min(shownProblems, analysis->ranked.size()); ++i) {
        text += (i == 0 ? "\n" : "") +
                wrapText(titleLine(analysis->ranked[i], true), "  ", fmt::format("{}. ", i + 1));
    }
    return text;
}

std::string comparisonText(const Comparison& comparison) {
    std::string text = wrapText(comparison.summary, "");
    if (!comparison.kernels.empty()) {
        text += "\n" + toText(changeTable(comparison));
    }
    if (const auto changes = listChanges(comparison.cured, "Cured: ") +
                             listChanges(comparison.introduced, "New:   ");
        !changes.empty()) {
        text += heading("The program") + changes;
    }
    for (const auto& kernel : comparison.kernels) {
        const bool codeDiffers = std::ranges::any_of(kernel.lines, [](const LineChange& line) {
            return line.edited || line.before.executions != line.after.executions ||
                   line.before.shared.transactions != line.after.shared.transactions ||
                   line.before.global.transactions != line.after.global.transactions;
        });
        std::vector<std::string> parts{listChanges(kernel.cured, "Cured: ") +
                                       listChanges(kernel.introduced, "New:   ")};
        if (!kernel.metrics.empty() &&
            (codeDiffers || kernel.verdict != KernelChange::WithinNoise)) {
            parts.push_back(toText(metricChangeTable(kernel)));
        }
        if (codeDiffers) {
            parts.push_back(toText(lineChangeTable(kernel)));
        }
        std::erase(parts, "");
        if (!parts.empty()) {
            text += heading(fmt::format("{}: launch {} against launch {}", shortName(kernel.name),
                                        kernel.launchBefore, kernel.launchAfter)) +
                    join(parts, "\n");
        }
    }
    return text;
}

std::string laneMapText(const LaneMap& map, Space space, std::string_view indent, int rows) {
    std::string text = wrapText(map.sentence, indent);
    if (map.rows == 0) {
        return text;
    }
    const bool shared = space == Space::Shared;
    text += fmt::format(
        "{}{}\n", indent,
        shared
            ? "bank         0       8       16      24        (o one lane, B broadcast, X conflict)"
            : "byte         0       32      64      96        (o used, - moved unused)");
    for (int row = 0; row < std::min(rows, map.rows); ++row) {
        std::string picture(bankCount, '.');
        std::uint32_t lanes = 0;
        for (const auto& cell : map.cells) {
            if (cell.row != row) {
                continue;
            }
            lanes |= cell.lanes;
            constexpr int wordsInSector = sectorBytes / bankBytes;
            const int used = std::min(wordsInSector, (cell.usedBytes + bankBytes - 1) / bankBytes);
            if (shared) {
                picture.replace(cell.column, cell.width, cell.width,
                                cell.collides        ? 'X'
                                : cell.isBroadcast() ? 'B'
                                                     : 'o');
            } else {
                picture.replace(cell.column * wordsInSector, wordsInSector,
                                std::string(used, 'o') + std::string(wordsInSector - used, '-'));
            }
        }
        text += fmt::format("{}{:<9} {:>2} {}  {} {}\n", indent, shared ? "wavefront" : "line",
                            row + 1, picture, (lanes & (lanes - 1)) == 0 ? "lane" : "lanes",
                            describeLanes(lanes));
    }
    return map.rows > rows ? text + fmt::format("{}and {} more\n", indent, map.rows - rows) : text;
}

} // namespace wg
