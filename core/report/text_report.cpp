// A session for a terminal: the whole report, and warnings.
#include "core/base/text.h"
#include "core/report/report.h"
#include "core/report/text_parts.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

namespace wg {
namespace {

/// The names and values of the metrics that have one, in two columns.
Table foldedMetrics(Table metrics) {
    const std::size_t name = metrics.place("name");
    const std::size_t value = metrics.place("value");
    std::erase_if(metrics.rows, [&](const Row& row) {
        return std::holds_alternative<std::monostate>(row[value].value);
    });
    const std::size_t half = (metrics.rows.size() + 1) / 2;
    metrics.rows.resize(2 * half, Row(metrics.columns.size()));
    Table folded{"", {{"", "Metric"}, {"", "Value"}, {"", "  Metric"}, {"", "Value"}}};
    for (std::size_t i = 0; i < half; ++i) {
        const Row& left = metrics.rows[i];
        const Row& right = metrics.rows[half + i];
        folded.rows.push_back(
            {left[name], left[value], textCell("  " + right[name].text), right[value]});
    }
    return folded;
}

std::string describeAccesses(const LineFigures& line, Space space) {
    const Figures& figures = line.figures;
    if (space == Space::Shared) {
        return fmt::format("Line {}, shared: {}", line.location->line,
                           describe(splitEfficiency(figures.sharedDetail)));
    }
    return fmt::format("Line {}, global: {} B asked for; moved {}", line.location->line,
                       formatCount(figures.globalBytesAsked),
                       describeTransactions(figures.globalDetail));
}

/// What a line's accesses cost, with a picture of the worst one if they cost more than they must.
std::string accessText(const LaunchFacts& launch, const LineFigures& line, Space space) {
    constexpr int pictureRows = 3;
    const AccessTotals& totals =
        space == Space::Shared ? line.figures.sharedDetail : line.figures.globalDetail;
    if (totals.accesses == 0) {
        return "";
    }
    std::string text = wrapText(describeAccesses(line, space), "  ");
    const auto worst = launch.linkToHeaviest(line, [&](const InstructionRow& row) {
        return launch.profile.traffic(row, space).extra();
    });
    const auto* site = launch.profile.rows[worst.row].site(space);
    if (totals.transactions > totals.ideal && site && site->modelled && worstPattern(*site)) {
        text +=
            laneMapText(mapLanes(*worstPattern(*site), site->kind), space, "      ", pictureRows);
    }
    return text;
}

/// One table, so that all files are aligned alike, with its titles repeated for each file.
std::string annotatedSource(const LaunchFacts& launch) {
    const Table table = withColumnLast(sourceTable({&launch}), "text");
    const std::string aligned = toText(table);
    const auto rows = splitLines(aligned);
    std::string_view file;
    std::string text;
    for (std::size_t index = 0; index < table.rows.size(); ++index) {
        if (const std::string& path = table.rows[index][table.place("file")].text; path != file) {
            file = path;
            text += fmt::format("  {}\n{}\n", printable(file), rows.front());
        }
        text += fmt::format("{}\n", rows[index + 1]);
    }
    std::string accesses;
    for (const auto& line : launch.lines) {
        if (line.location) {
            accesses += accessText(launch, line, Space::Shared);
            accesses += accessText(launch, line, Space::Global);
        }
    }
    if (!accesses.empty()) {
        text += "\n" + accesses;
    }
    return text;
}

/// A library's kernel has hundreds, so a long list keeps only those that matter.
std::string callSitesText(const LaunchFacts& launch) {
    constexpr std::size_t longestWhole = 20;
    constexpr double leastShare = 0.02;
    Table table = callSiteTable({&launch});
    const std::size_t all = table.rows.size();
    const auto shareOf = [&](const Row& row, std::string_view key, std::uint64_t total) {
        const auto* count = std::get_if<std::int64_t>(&row[table.place(key)].value);
        return count ? ratio(*count, total) : 0;
    };
    std::erase_if(table.rows, [&](const Row& row) {
        return all > longestWhole && shareOf(row, "samples", launch.total.samples) < leastShare &&
               shareOf(row, "instructions", launch.total.executions) < leastShare;
    });
    if (table.rows.empty()) {
        return "";
    }
    std::string text = toText(table);
    if (table.rows.size() < all) {
        text +=
            fmt::format("  and {} with under {} of the samples and instructions\n",
                        counted(all - table.rows.size(), "call site"), formatPercent(leastShare));
    }
    return text;
}

/// Each after an empty line, and with one after the last.
std::string tablesText(const Finding& finding, std::string_view indent) {
    std::string text;
    for (const FigureTable& table : finding.tables) {
        if (!table.rows.empty()) {
            text += "\n" + toText(figureTable(table), indent);
        }
    }
    return text.empty() ? text : text + "\n";
}

std::string ptxText(const LaunchFacts& launch) {
    const Table table = ptxTable({&launch});
    if (table.rows.empty()) {
        return wrapText("There is no PTX for this kernel. A binary holds it only with -lineinfo, "
                        "and sessions of format 1 do not keep it.",
                        "  ");
    }
    return toText(table);
}

class TextWriter {
public:
    explicit TextWriter(const Report& report) : report_(report), session_(report.session) {}

    std::string write() {
        if (report_.wants(Section::Summary)) {
            addProgram();
        }
        for (const auto& caveat : report_.caveats()) {
            text_ += wrapText(caveat, "", "Warning:  ");
        }
        if (report_.wants(Section::Summary)) {
            addSummary();
        }
        if (report_.wants(Section::Findings)) {
            addRankedProblems();
            addProgramNotes();
        }
        if (report_.askedFor() != std::set{Section::Summary}) {
            for (const auto* launch : report_.launches) {
                addLaunch(*launch);
            }
        }
        if (text_.starts_with('\n')) {
            text_.erase(0, 1);
        }
        return text_;
    }

private:
    void addProgram() {
        const Recording& recording = session_.recording;
        text_ += wrapText(shellJoin(recording.command.arguments), "", "Program:  ");
        text_ += wrapText(recording.command.host, "", "Host:     ");
        text_ += wrapText(describeGpus(session_.trace), "", "GPU:      ");
        text_ += wrapText(recording.recordedAt, "", "Recorded: ");
    }

    void addSummary() {
        constexpr std::size_t longestList = 12;
        text_ += heading("Verdict");
        for (const auto& line : report_.analysis.verdict) {
            text_ += wrapText(line, "  ");
        }
        text_ += heading("Summary");
        for (const auto& sentence : report_.analysis.scope) {
            text_ += wrapText(sentence, "  ");
        }
        if (!report_.analysis.scope.empty()) {
            text_ += '\n';
        }
        std::vector<std::string> tables;
        for (const auto& table :
             {flattened(kernelTable(report_.analysis.kernels)), copyTable(report_.totals()),
              gpuMetricTable(session_.trace, report_.analysis),
              firstRows(callTable(report_.totals()), longestList),
              firstRows(rangeTable(report_.totals()), longestList),
              firstRows(operatorTable(session_.trace, report_.analysis.chosen.time), longestList),
              firstRows(hostLineTable(session_.trace, report_.analysis.chosen.time),
                        longestList)}) {
            if (!table.rows.empty()) {
                tables.push_back(toText(table));
            }
        }
        if (tables.empty()) {
            text_ += "  Nothing was recorded.\n";
        }
        text_ += join(tables, "\n");
    }

    void addRankedProblems() {
        constexpr std::string_view indent = "     ";
        std::vector<std::string> entries;
        for (const auto& finding : report_.analysis.ranked) {
            const std::string number = fmt::format("{:>3}. ", entries.size() + 1);
            entries.push_back(wrapText(titleWithKernel(finding), "", number) +
                              sourceText(session_, finding, indent) + bodyOf(finding, indent) +
                              wrapText(describeSaving(finding), indent, "Saves:  "));
            printed_.insert({finding.explanation, finding.advice});
        }
        if (!entries.empty()) {
            text_ += heading("Problems, the largest saving first") + join(entries, "\n");
        }
    }

    void addProgramNotes() {
        Findings notes = report_.analysis.program;
        std::erase_if(notes, [](const Finding& note) { return note.severity != Severity::Note; });
        if (!notes.empty()) {
            text_ += heading("Notes on the program");
        }
        for (const auto& note : notes) {
            addBrief(note);
        }
    }

    static std::string bodyOf(const Finding& finding, std::string_view indent) {
        return wrapText(finding.explanation, indent) + wrapText(finding.arithmetic, indent) +
               wrapText(finding.advice, indent, "Change: ") +
               wrapText(finding.snippet, indent, "Copy:   ");
    }

    /// Leaves out an explanation or advice that has been printed before.
    void addBrief(Finding finding) {
        for (std::string* sentence : {&finding.explanation, &finding.advice}) {
            const bool isNew = printed_.insert(*sentence).second;
            if (!isNew) {
                sentence->clear();
            }
        }
        const char* mark = finding.severity == Severity::Problem ? "! " : "- ";
        text_ += wrapText(titleWithPlace(finding), "  ", mark) + bodyOf(finding, "      ");
        if (finding.programCure) { // it says why this is no problem
            text_ += wrapText(finding.estimate, "      ");
        }
        text_ +=
            wrapText(describeGain(finding), "      ", "Saves:  ") + tablesText(finding, "      ");
    }

    void addLaunch(const LaunchFacts& launch) {
        text_ +=
            heading(fmt::format("{}, {}, {}", report_.titleOf(launch),
                                formatTime(launch.duration()), describeShape(launch.series.shape)));
        text_ += wrapText(describeMethod(launch.profile, launch.event.duration()), "  ");
        for (const auto& finding : report_.analysis.launches.at(launch.id)) {
            // Doubts about its figures, and why lines are missing, belong with any section.
            if (report_.wants(Section::Findings) || !finding.castsDoubtOn.empty() ||
                finding.rule == "source-mapping") {
                addBrief(finding);
            }
        }
        if (report_.wants(Section::Source) && !launch.lines.empty()) {
            addParagraph(annotatedSource(launch));
            addParagraph(callSitesText(launch));
        }
        if (report_.askedFor().contains(Section::Ptx) && !launch.profile.rows.empty()) {
            addParagraph(ptxText(launch));
        }
        if (showsSass(launch)) {
            addParagraph(toText(withColumnLast(instructionTable({&launch}), "sass")));
        }
        if (report_.askedFor().contains(Section::Metrics)) {
            addParagraph(toText(metricTable({&launch}, report_.metrics)));
        } else if (report_.wants(Section::Metrics) && !launch.profile.outcomes.empty()) {
            addParagraph(toText(foldedMetrics(metricTable({&launch}, familiarMetrics()))));
        }
    }

    /// It is long, so unasked it only stands in for source that is missing.
    bool showsSass(const LaunchFacts& launch) const {
        if (launch.profile.rows.empty()) {
            return false;
        }
        const bool hasUnmapped = std::ranges::any_of(
            launch.lines, [](const LineFigures& line) { return !line.location; });
        return report_.askedFor().contains(Section::Sass) ||
               (report_.wants(Section::Source) && hasUnmapped);
    }

    void addParagraph(const std::string& paragraph) {
        if (!paragraph.empty() && !text_.ends_with("\n\n")) {
            text_ += '\n';
        }
        text_ += paragraph;
    }

    const Report& report_;
    const Session& session_;
    std::set<std::string> printed_;
    std::string text_;
};

} // namespace

std::string describeGain(const Finding& finding) {
    if (finding.savedTime <= 0) {
        return "";
    }
    std::string text = "About " + formatTime(finding.savedTime);
    const std::string low = formatTime(finding.savedLow);
    const std::string high = formatTime(finding.savedHigh);
    if (low != high) {
        text += fmt::format(" ({} to {})", low, high);
    }
    if (finding.launches > 1) {
        text += " over " + counted(finding.launches, "launch", "launches");
    }
    return text +
           (finding.savingSource == SavingSource::Experiment ? ", measured." : ", estimated.");
}

std::string describeSaving(const Finding& finding) {
    if (finding.savedTime <= 0) {
        return "";
    }
    return describeGain(finding) + " " + finding.estimate;
}

std::string describeGpus(const Trace& trace) {
    std::set<std::string> gpus;
    for (const auto& device : trace.devices) {
        std::string text = device.name;
        if (device.properties.multiprocessors > 0) {
            text += fmt::format(" ({} multiprocessors)", device.properties.multiprocessors);
        }
        gpus.insert(std::move(text));
    }
    return join({gpus.begin(), gpus.end()}, ", ");
}

std::string warningLine(const Finding& finding, std::string_view severity) {
    std::string place = "warpglass";
    if (finding.place() && !finding.place()->file.empty()) {
        place = fmt::format("{}:{}", finding.place()->file, finding.place()->line);
    }
    std::string message = finding.title;
    if (!finding.kernel.empty()) {
        message += ", in " + kernelLabel(finding.kernel, finding.variant);
    }
    message += '.';
    if (!finding.advice.empty()) {
        message += " " + finding.advice;
    }
    return printable(fmt::format("{}: {}: {} [{}]", place, severity, message, finding.rule)) + "\n";
}

std::string reportWarnings(const Report& report) {
    std::string text;
    for (const auto& caveat : report.caveats()) {
        text += fmt::format("warpglass: warning: {} [recording]\n", printable(caveat));
    }
    for (const auto& finding : report.analysis.ranked) {
        text += warningLine(finding, "warning");
    }
    return text;
}

std::string reportText(const Report& report) {
    if (report.options.brief) {
        return reportBrief(report);
    }
    return TextWriter(report).write();
}

} // namespace wg
