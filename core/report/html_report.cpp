// One page with nothing to fetch and nothing to run. All text comes from the session, and none from
// other files.
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/report/report.h"

#include <fmt/format.h>

namespace wg {
namespace {

constexpr std::string_view style = R"(
:root { color-scheme: light dark; --muted: #5f6670; --line: #d9dce1; --panel: #f5f6f8; --accent: #b4500a; --heat: #e69f0066 }
@media (prefers-color-scheme: dark) { :root { --muted: #a3a9b3; --line: #3c4048; --panel: #22252a; --accent: #f0a35c } }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 1rem }
h1, h2, h3 { line-height: 1.25; overflow-wrap: anywhere }
h2 { margin-top: 2.5rem; border-bottom: 1px solid var(--line); padding-bottom: .3rem }
h3 { font-size: 1rem; margin: 0 }
p { margin: .35rem 0 }
.muted { color: var(--muted) }
article { background: var(--panel); border-left: 3px solid var(--line); padding: .7rem 1rem; margin: .8rem 0 }
article.problem { border-color: var(--accent) }
.scroll { overflow-x: auto; margin: .8rem 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .1rem .6rem; text-align: left; white-space: pre }
th { border-bottom: 1px solid var(--line) }
.number { text-align: right }
code, .text, .sass { font: 13px ui-monospace, monospace }
tr:target { outline: 2px solid var(--accent) }
)";

std::string escaped(std::string_view text) {
    std::string html;
    for (const char c : printable(text)) {
        html += c == '<'   ? "&lt;"
                : c == '>' ? "&gt;"
                : c == '&' ? "&amp;"
                : c == '"' ? "&quot;"
                           : std::string(1, c);
    }
    return html;
}

std::string element(std::string_view tag, std::string_view text, std::string_view before = "") {
    return text.empty() ? ""
                        : fmt::format("<{}>{}{}</{}>\n", tag, before, escaped(text),
                                      tag.substr(0, tag.find(' ')));
}

std::string anchorOf(LaunchId launch, const std::string& file, std::int64_t line) {
    return fmt::format("l{}-{}-{}", launch, digest(file).substr(0, 8), line);
}

std::string tableHtml(const Table& table,
                      const std::function<std::string(std::size_t row)>& attributesOf = {}) {
    if (table.rows.empty()) {
        return "";
    }
    std::vector<std::string> rows(table.rows.size() + 1);
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
        if (!table.isShown(column)) {
            continue;
        }
        const auto kind = fmt::format(
            " class=\"{}\"", table.isNumeric(column) ? "number" : table.columns[column].key);
        rows[0] += fmt::format("<th{}>{}</th>", table.isNumeric(column) ? kind : "",
                               escaped(table.columns[column].title));
        for (std::size_t row = 0; row < table.rows.size(); ++row) {
            rows[row + 1] +=
                fmt::format("<td{}>{}</td>", kind, escaped(table.rows[row][column].text));
        }
    }
    std::string html = "<div class=\"scroll\"><table>\n";
    for (std::size_t row = 0; row < rows.size(); ++row) {
        html += fmt::format("<tr{}>{}</tr>\n", row > 0 && attributesOf ? attributesOf(row - 1) : "",
                            rows[row]);
    }
    return html + "</table></div>\n";
}

std::string findingHtml(const Finding& finding, bool isRanked) {
    std::string place = isRanked && !finding.kernel.empty()
                            ? fmt::format("<a href=\"#l{}\">{}</a> ", finding.launch,
                                          escaped(shortName(finding.kernel)))
                            : "";
    if (finding.code) {
        place += finding.code->file.empty()
                     ? escaped(finding.code->text)
                     : fmt::format("<a href=\"#{}\">{}</a>",
                                   anchorOf(finding.launch, finding.code->file, finding.code->line),
                                   escaped(finding.code->text));
    }
    return fmt::format(
        "<article{}>{}{}{}{}{}{}{}</article>\n",
        finding.severity == Severity::Problem ? " class=\"problem\"" : "",
        element("h3", finding.title), place.empty() ? "" : "<p>" + place + "</p>",
        element("p", finding.explanation), element("p class=\"muted\"", finding.arithmetic),
        element("p", finding.advice, "<b>Change:</b> "), element("code", finding.snippet),
        isRanked ? element("p class=\"muted\"", describeSaving(finding), "<b>Saves:</b> ") : "");
}

/// For each file, the lines that have figures and those near them.
std::string sourceHtml(const LaunchFacts& launch) {
    constexpr int context = 2;
    const Table all = sourceTable({&launch});
    std::map<std::string, std::map<std::int64_t, std::vector<Cell>>> files;
    const auto file = all.place("file"), line = all.place("line"), samples = all.place("samples");
    for (const auto& row : all.rows) {
        if (const auto* number = std::get_if<std::int64_t>(&row[line].value)) {
            files[row[file].text][*number] = row;
        }
    }
    std::string html;
    for (auto& [path, rows] : files) {
        const auto source = launch.session.sources.find(path);
        const auto text = source != launch.session.sources.end() && source->second.text
                              ? splitLines(*source->second.text)
                              : std::vector<std::string_view>();
        for (const auto& [number, row] : std::map(rows)) {
            for (auto near = std::max<std::int64_t>(1, number - context);
                 near <= std::min(number + context, std::ssize(text)); ++near) {
                if (const auto [added, isNew] = rows.try_emplace(near, row.size()); isNew) {
                    std::tie(added->second[line], added->second.back()) =
                        std::pair(idCell(near), textCell(std::string(text[near - 1])));
                }
            }
        }
        Table table{"", all.columns};
        for (auto& [number, row] : rows) {
            table.rows.push_back(std::move(row));
        }
        html +=
            element("p class=\"muted\"", path) +
            tableHtml(table, [&, &name = path](std::size_t row) {
                const auto* count = std::get_if<std::int64_t>(&table.rows[row][samples].value);
                return fmt::format(
                    R"x( id="{0}" style="background:linear-gradient(to right,var(--heat) {1:.0f}px,#0000 {1:.0f}px)")x",
                    anchorOf(launch.id, name, std::get<std::int64_t>(table.rows[row][line].value)),
                    count ? 120 * ratio(*count, launch.total.samples) : 0);
            });
    }
    return html;
}

std::string launchHtml(const Report& report, const LaunchFacts& launch) {
    std::string html =
        element(fmt::format("h2 id=\"l{}\"", launch.id),
                fmt::format("Launch {}: {}", launch.id, shortName(launch.series.name))) +
        element("p class=\"muted\"",
                formatTime(launch.duration()) + ", " + describeShape(launch.series.shape));
    const auto folded = [](std::string_view title, const std::string& content) {
        return content.empty()
                   ? ""
                   : fmt::format("<details><summary>{}</summary>\n{}</details>\n", title, content);
    };
    std::string notes;
    for (const auto& finding : report.analysis.launches.at(launch.id)) {
        if (report.wants("findings")) {
            (finding.severity == Severity::Problem ? html : notes) += findingHtml(finding, false);
        }
    }
    if (report.wants("source")) {
        html += sourceHtml(launch);
    }
    html += folded("Notes", notes);
    if (report.wants("sass")) {
        html += folded("SASS", tableHtml(instructionTable({&launch})));
    }
    if (report.wants("metrics") && !launch.profile.outcomes.empty()) {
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
    html += element("h1", title) + element("p class=\"muted\"", describeGpus(session.trace)) +
            element("p class=\"muted\"", session.recording.recordedAt);
    for (const auto& warning : warningsOf(session.recording)) {
        html += element("p", warning, "<b>Warning:</b> ");
    }
    if (report.wants("summary")) {
        html += element("h2", "Verdict");
        for (const auto& line : report.analysis.verdict) {
            html += element("p", line);
        }
        html +=
            tableHtml(kernelTable(report.analysis.kernels)) + tableHtml(copyTable(session.trace));
    }
    if (report.wants("findings") && !report.analysis.ranked.empty()) {
        html += element("h2", "Problems, the largest saving first");
        for (const auto& finding : report.analysis.ranked) {
            html += findingHtml(finding, true);
        }
    }
    for (const auto* launch : report.launches) {
        html += launchHtml(report, *launch);
    }
    return html + "</body></html>\n";
}

} // namespace wg
