// One page with nothing to fetch and nothing to run. All text comes from the session, and none from
// other files.
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/report/pictures.h"
#include "core/report/report.h"
#include "core/report/svg.h"
#include "core/report/text_parts.h"

#include <fmt/format.h>

namespace wg {
namespace {

constexpr std::string_view style = R"(
:root { color-scheme: light dark; --muted: #5f6670; --line: #d9dce1; --panel: #f5f6f8; --problem: #ee6f55; --accent: #0b64b0; --heat: #8aa2ba80 }
@media (prefers-color-scheme: dark) { :root { --muted: #a3a9b3; --line: #3c4048; --panel: #22252a; --accent: #6fbdf2 } }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 1rem }
h1, h2, h3 { line-height: 1.25; overflow-wrap: anywhere }
h2 { margin-top: 2.5rem; border-bottom: 1px solid var(--line); padding-bottom: .3rem }
h3 { font-size: 1rem; margin: 0 }
p { margin: .35rem 0 }
.muted { color: var(--muted) }
article { background: var(--panel); border-left: 3px solid var(--line); padding: .7rem 1rem; margin: .8rem 0 }
article.problem { border-color: var(--problem) }
.scroll { overflow-x: auto; margin: .8rem 0 }
table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums }
th, td { padding: .1rem .5rem; text-align: left; vertical-align: top; white-space: pre }
td.text { white-space: pre-wrap; min-width: 24rem }
th { border-bottom: 1px solid var(--line) }
.number { text-align: right }
code, .text, .sass, .ptx, .function { font: 13px ui-monospace, monospace }
code { overflow-wrap: anywhere }
code.source { display: block }
figure { margin: 1.2rem 0 }
figcaption { color: var(--muted); font-size: 13px }
svg { display: block; max-width: 100%; height: auto; margin: .4rem 0 }
summary { cursor: pointer; margin: .4rem 0 }
tr:target { outline: 2px solid var(--accent) }
)";

/// How many lines are shown before and after one that has figures.
constexpr int contextLines = 2;

/// The width of the bar behind a line that has all of a launch's samples.
constexpr double fullHeatPixels = 120;

constexpr std::string_view muted = "p class=\"muted\"";

/// Nothing for an empty text. `tag` may have attributes, and `before` is markup.
std::string element(std::string_view tag, std::string_view text, std::string_view before = "") {
    if (text.empty()) {
        return "";
    }
    const std::string_view name = tag.substr(0, tag.find(' '));
    return fmt::format("<{}>{}{}</{}>\n", tag, before, escaped(text), name);
}

std::string link(std::string_view anchor, std::string_view text) {
    return fmt::format("<a href=\"#{}\">{}</a>", anchor, escaped(text));
}

/// Markup behind a title that opens it; nothing if there is none.
std::string folded(std::string_view title, const std::string& content) {
    if (content.empty()) {
        return "";
    }
    return fmt::format("<details><summary>{}</summary>\n{}</details>\n", title, content);
}

/// `above` is markup.
std::string figureHtml(const Picture& picture, const std::string& above = "") {
    if (picture.svg.empty()) {
        return "";
    }
    return "<figure>\n" + above + picture.svg + element("figcaption", picture.caption) +
           "</figure>\n";
}

std::string anchorOf(LaunchId launch) {
    return fmt::format("l{}", launch);
}

std::string anchorOf(LaunchId launch, const std::string& file, std::int64_t line) {
    constexpr std::size_t digits = 8;
    return fmt::format("{}-{}-{}", anchorOf(launch), digest(file).substr(0, digits), line);
}

/// `rowAttributes` is empty, or has markup for each row's tag.
std::string tableHtml(const Table& table, std::vector<std::string> rowAttributes = {}) {
    if (table.rows.empty()) {
        return "";
    }
    std::string titles;
    std::vector<std::string> cells(table.rows.size());
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
        if (!table.isShown(column)) {
            continue;
        }
        const auto& [key, title] = table.columns[column];
        std::string cellClass = key;
        if (table.isNumeric(column)) {
            cellClass = "number";
            titles += fmt::format("<th class=\"number\">{}</th>", escaped(title));
        } else {
            titles += fmt::format("<th>{}</th>", escaped(title));
        }
        for (std::size_t row = 0; row < table.rows.size(); ++row) {
            cells[row] += fmt::format("<td class=\"{}\">{}</td>", cellClass,
                                      escaped(table.rows[row][column].text));
        }
    }
    rowAttributes.resize(cells.size());
    std::string html = fmt::format("<div class=\"scroll\"><table>\n<tr>{}</tr>\n", titles);
    for (std::size_t row = 0; row < cells.size(); ++row) {
        html += fmt::format("<tr{}>{}</tr>\n", rowAttributes[row], cells[row]);
    }
    return html + "</table></div>\n";
}

/// A finding is shown under its launch, and a problem once more in the ranked list at the top.
enum class Shown { UnderLaunch, Ranked };

/// The place, and the source that stands there.
std::string codeHtml(const Session& session, LaunchId launch, const CodeLink& code) {
    if (code.file.empty()) {
        return escaped(code.text);
    }
    return link(anchorOf(launch, code.file, code.line), code.text) +
           element("code class=\"source\"", sourceAt(session, code));
}

std::string placeHtml(const Session& session, const Finding& finding, Shown shown) {
    std::string place;
    if (shown == Shown::Ranked && !finding.kernel.empty()) {
        place = link(anchorOf(finding.launch), kernelLabel(finding.kernel, finding.variant)) + " ";
    }
    if (finding.code) {
        place += codeHtml(session, finding.launch, *finding.code);
    }
    if (finding.cause) {
        place += " See " + codeHtml(session, finding.launch, *finding.cause);
    }
    for (const auto& [lead, line] :
         {std::pair{"", finding.hostCode}, {" See ", finding.hostCause}}) {
        if (line) {
            place += lead + escaped(line->text) + " " +
                     element("code class=\"source\"", sourceAt(session, *line));
        }
    }
    if (place.empty()) {
        return "";
    }
    return "<p>" + place + "</p>";
}

std::string findingHtml(const Session& session, const Finding& finding, Shown shown) {
    std::string html =
        finding.severity == Severity::Problem ? "<article class=\"problem\">" : "<article>";
    html += element("h3", finding.title);
    html += placeHtml(session, finding, shown);
    html += element("p", finding.explanation);
    html += element(muted, finding.arithmetic);
    html += element("p", finding.advice, "<b>Change:</b> ");
    if (!finding.snippet.empty()) {
        html += "<p><b>Copy:</b> " + element("code", finding.snippet) + "</p>";
    }
    html += element("p", describeSaving(finding), "<b>Saves:</b> ");
    if (shown == Shown::UnderLaunch) {
        for (const FigureTable& table : finding.tables) {
            html += tableHtml(figureTable(table));
        }
    }
    return html + "</article>\n";
}

/// The rows of a source table for one file, by line number.
using RowsByLine = std::map<std::int64_t, Row>;

RowsByLine withContext(const RowsByLine& rows, const Table& layout,
                       const std::vector<std::string_view>& text) {
    RowsByLine all = rows;
    for (const auto& [number, row] : rows) {
        const auto first = std::max<std::int64_t>(1, number - contextLines);
        const auto last = std::min<std::int64_t>(number + contextLines, std::ssize(text));
        for (auto near = first; near <= last; ++near) {
            Row plain(layout.columns.size());
            plain[layout.place("line")] = idCell(near);
            plain[layout.place("text")] = textCell(std::string(text[near - 1]));
            all.try_emplace(near, std::move(plain));
        }
    }
    return all;
}

/// Each row is a link's target, and has a bar behind it for its share of the samples.
std::string fileHtml(const LaunchFacts& launch, const std::string& path, const RowsByLine& rows,
                     const Table& layout) {
    Table table{"", layout.columns};
    std::vector<std::string> attributes;
    for (const auto& [number, row] :
         withContext(rows, layout, sourceLinesOf(launch.session, path))) {
        const auto* samples = std::get_if<std::int64_t>(&row[layout.place("samples")].value);
        double share = 0;
        if (samples) {
            share = ratio(*samples, launch.total.samples);
        }
        attributes.push_back(fmt::format(" id=\"{0}\" style=\"background:linear-gradient(to right,"
                                         "var(--heat) {1:.0f}px,#0000 {1:.0f}px)\"",
                                         anchorOf(launch.id, path, number),
                                         fullHeatPixels * share));
        table.rows.push_back(row);
    }
    return element(muted, path) + tableHtml(table, std::move(attributes));
}

/// For each file, the lines that have figures and those near them.
std::string sourceHtml(const LaunchFacts& launch) {
    const Table table = withColumnLast(sourceTable({&launch}), "text");
    std::map<std::string, RowsByLine> files;
    for (const auto& row : table.rows) {
        if (const auto* number = std::get_if<std::int64_t>(&row[table.place("line")].value)) {
            files[row[table.place("file")].text][*number] = row;
        }
    }
    std::string html;
    for (const auto& [path, rows] : files) {
        html += fileHtml(launch, path, rows, table);
    }
    return html;
}

std::string findingsHtml(const Report& report, LaunchId launch, Severity severity) {
    std::string html;
    for (const auto& finding : report.analysis.launches.at(launch)) {
        if (report.wants(Section::Findings) && finding.severity == severity &&
            finding.castsDoubtOn.empty()) {
            html += findingHtml(report.session, finding, Shown::UnderLaunch);
        }
    }
    return html;
}

std::string rooflineHtml(const Findings& findings) {
    std::string html;
    for (const Finding& finding : findings) {
        html += figureHtml(rooflinePicture(finding), element("h3", "Roofline"));
    }
    return html;
}

/// The access that wastes the most in this space, lane by lane. Nothing if none wastes any.
std::string worstAccessHtml(const LaunchFacts& launch, Space space) {
    const LaunchProfile& profile = launch.profile;
    const AccessSite* worst = nullptr;
    std::size_t worstRow = 0;
    for (std::size_t row = 0; row < profile.rows.size(); ++row) {
        const AccessSite* site = profile.rows[row].site(space);
        if (site && site->modelled && worstPattern(*site) &&
            site->totals.extra() > (worst ? worst->totals.extra() : 0)) {
            worst = site;
            worstRow = row;
        }
    }
    if (!worst) {
        return "";
    }
    const char* title = space == Space::Shared
                            ? "Bank map of the most wasteful access to shared memory"
                            : "Sectors of the most wasteful access to global memory";
    const std::string place = codeHtml(launch.session, launch.id, linkTo(profile, worstRow));
    return figureHtml(lanePicture(mapLanes(*worstPattern(*worst), worst->kind), space),
                      element("h3", title) + "<p>" + place + "</p>");
}

std::string launchHtml(const Report& report, const LaunchFacts& launch) {
    std::string html =
        element(fmt::format("h2 id=\"{}\"", anchorOf(launch.id)), report.titleOf(launch));
    html +=
        element(muted, formatTime(launch.duration()) + ", " + describeShape(launch.series.shape));
    html += element(muted, describeMethod(launch.profile, launch.event.duration()));
    for (const auto& finding : report.analysis.launches.at(launch.id)) {
        if (!finding.castsDoubtOn.empty()) {
            html += findingHtml(report.session, finding, Shown::UnderLaunch);
        }
    }
    html += findingsHtml(report, launch.id, Severity::Problem);
    if (report.wants(Section::Findings)) {
        html += rooflineHtml(report.analysis.launches.at(launch.id));
    }
    if (report.wants(Section::Source)) {
        html += worstAccessHtml(launch, Space::Shared) + worstAccessHtml(launch, Space::Global);
        html += sourceHtml(launch);
        html += folded("Inlined functions", tableHtml(callSiteTable({&launch})));
    }
    html += folded("Notes", findingsHtml(report, launch.id, Severity::Note));
    if (report.wants(Section::Ptx)) {
        html += folded("PTX", tableHtml(ptxTable({&launch})));
    }
    if (report.wants(Section::Sass)) {
        html += folded("SASS", tableHtml(withColumnLast(instructionTable({&launch}), "sass")));
    }
    if (report.wants(Section::Metrics) && !launch.profile.outcomes.empty()) {
        html += folded("Metrics", tableHtml(metricTable({&launch}, report.metrics)));
    }
    return html;
}

} // namespace

std::string reportHtml(const Report& report) {
    const Session& session = report.session;
    const std::string title = shellJoin(session.recording.command.arguments);
    std::string html = fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{} – Warpglass</title><style>{}</style></head><body>
)",
                                   escaped(title), style);
    html += element("h1", title) + element(muted, describeGpus(session.trace)) +
            element(muted, session.recording.recordedAt);
    for (const auto& warning : caveatsOf(session.recording)) {
        html += element("p", warning, "<b>Warning:</b> ");
    }
    if (report.wants(Section::Summary)) {
        html += element("h2", "Verdict");
        for (const auto& line : report.analysis.verdict) {
            html += element("p", line);
        }
        for (const auto& sentence : report.analysis.scope) {
            html += element(muted, sentence);
        }
        html += figureHtml(timelinePicture(session.trace));
        html += tableHtml(flattened(kernelTable(report.analysis.kernels))) +
                tableHtml(copyTable(report.totals())) +
                tableHtml(gpuMetricTable(session.trace, report.analysis));
        constexpr std::size_t longestList = 20;
        const Interval chosen = report.analysis.chosen.time;
        html += tableHtml(firstRows(hostLineTable(session.trace, chosen), longestList));
        html += tableHtml(firstRows(operatorTable(session.trace, chosen), longestList));
        for (const Finding& finding : report.analysis.program) {
            const bool isOfSteps = finding.rule == "steps" || finding.rule == "slow-steps";
            const bool isOfConditions =
                finding.rule == "throttling" || finding.rule == "tracing-cost";
            if (finding.severity == Severity::Note &&
                (isOfSteps || isOfConditions || finding.isOneOff)) {
                html += findingHtml(session, finding, Shown::Ranked);
            }
        }
    }
    if (report.wants(Section::Findings) && !report.analysis.ranked.empty()) {
        html += element("h2", "Problems, the largest saving first");
        for (const auto& finding : report.analysis.ranked) {
            html += findingHtml(session, finding, Shown::Ranked);
        }
    }
    for (const auto* launch : report.launches) {
        html += launchHtml(report, *launch);
    }
    return html + "</body></html>\n";
}

} // namespace wg
