#include "core/report/report.h"

#include "core/base/error.h"
#include "core/base/pattern.h"
#include "core/base/text.h"

#include <algorithm>

namespace wg {

Report::Report(const Session& session, ReportOptions given)
    : session(session), options(std::move(given)), metrics(metricsOf(session)) {
    const std::vector<std::string> sections{"summary", "findings", "metrics", "source", "sass"};
    for (const auto& section : options.sections) {
        if (std::ranges::count(sections, section) == 0) {
            fail("There is no section \"{}\". Choose from {}.", section, join(sections, ", "));
        }
    }
    if (!options.metrics.empty()) {
        metrics = selectMetrics(metrics, options.metrics);
    }
    if (!options.metrics.empty() && options.sections.empty()) {
        options.sections = {"metrics"};
    }
    for (const auto launch : options.launches) {
        if (!session.trace.hasLaunch(launch)) {
            fail("The session has no launch {}: it has {} of them, numbered from 1.", launch,
                 session.trace.launchCount);
        }
    }
    const KernelPattern pattern(options.kernel);

    analysis = analyzeSession(session);
    const auto chosen = [&](LaunchId launch) {
        return launch != 0 &&
               pattern.matches(session.trace.seriesOf(session.trace.launch(launch)).name) &&
               (options.launches.empty() || std::ranges::count(options.launches, launch) > 0);
    };
    if (!options.kernel.empty() || !options.launches.empty()) {
        std::erase_if(analysis.kernels,
                      [&](const KernelSummary& kernel) { return !pattern.matches(kernel.name); });
        if (analysis.kernels.empty()) {
            fail("No kernel of the session matches \"{}\".", options.kernel);
        }
        for (const auto& kernel : analysis.kernels) {
            analysis.launches.try_emplace(kernel.representative);
        }
        for (const auto launch : options.launches) {
            analysis.launches.try_emplace(launch);
        }
        std::erase_if(analysis.launches, [&](const auto& entry) { return !chosen(entry.first); });
        for (auto& [launch, findings] : analysis.launches) {
            if (findings.empty()) {
                findings = analyzeLaunch(session, launch);
            }
        }
        std::erase_if(analysis.ranked,
                      [&](const Finding& finding) { return !chosen(finding.launch); });
        analysis.program.clear();
    }
    for (const auto& [launch, findings] : analysis.launches) {
        launches.push_back(&facts.emplace_back(session, launch));
    }
}

bool Report::wants(std::string_view section) const {
    return options.sections.empty() || std::ranges::count(options.sections, section) > 0;
}

Findings Report::allFindings() const {
    Findings all = analysis.program;
    for (const auto& [launch, findings] : analysis.launches) {
        all.insert(all.end(), findings.begin(), findings.end());
    }
    return all;
}

std::vector<Table> Report::tables() const {
    std::vector<Table> tables;
    if (wants("summary")) {
        tables = {kernelTable(analysis.kernels), copyTable(session.trace), callTable(session.trace),
                  rangeTable(session.trace), launchTable(launches)};
    }
    if (wants("findings")) {
        tables.insert(tables.end(), {findingTable("problems", analysis.ranked),
                                     findingTable("findings", allFindings())});
    }
    if (wants("metrics")) {
        tables.push_back(metricTable(launches, metrics));
    }
    if (wants("source")) {
        tables.push_back(sourceTable(launches));
    }
    if (wants("sass")) {
        tables.push_back(instructionTable(launches));
    }
    if (!options.table.empty()) {
        std::erase_if(tables, [&](const Table& table) { return table.key != options.table; });
    }
    return tables;
}

std::string reportCsv(const Report& report) {
    std::vector<std::string> parts;
    for (const auto& table : report.tables()) {
        if (!table.rows.empty() || !report.options.table.empty()) {
            parts.push_back(toCsv(table));
        }
    }
    return join(parts, "\n");
}

} // namespace wg
