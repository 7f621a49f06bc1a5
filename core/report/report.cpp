#include "core/report/report.h"

#include "core/analysis/verdict.h"
#include "core/base/error.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace wg {
namespace {

Section sectionNamed(const std::string& name) {
    constexpr std::array sections{
        std::pair{"summary", Section::Summary}, std::pair{"findings", Section::Findings},
        std::pair{"metrics", Section::Metrics}, std::pair{"source", Section::Source},
        std::pair{"sass", Section::Sass},       std::pair{"ptx", Section::Ptx}};
    std::vector<std::string> names;
    for (const auto& [key, section] : sections) {
        if (name == key) {
            return section;
        }
        names.emplace_back(key);
    }
    fail("There is no section \"{}\". Choose from {}.", name, join(names, ", "));
}

} // namespace

Report::Report(const Session& session, ReportOptions given)
    : session(session), options(std::move(given)), metrics(metricsOf(session)) {
    // The options are checked first, since the analysis may take a while.
    for (const auto& name : options.sections) {
        askedFor_.insert(sectionNamed(name));
    }
    if (options.brief) {
        askedFor_ = {Section::Summary, Section::Findings};
    }
    if (!options.metrics.empty()) {
        metrics = selectMetrics(metrics, options.metrics);
        if (askedFor_.empty()) {
            askedFor_ = {Section::Metrics};
        }
    }
    for (const auto launch : options.launches) {
        if (!session.trace.hasLaunch(launch)) {
            fail("The session has no launch {}: it has {} of them, numbered from 1.", launch,
                 session.trace.launchCount);
        }
    }
    const KernelPattern pattern(options.kernel);

    analysis = analyzeSession(session, options.part);
    if (options.part.isChosen()) {
        leaveOutOtherKernels();
    }
    if (!options.kernel.empty() || !options.launches.empty()) {
        narrowAnalysis(pattern);
    }
    for (const auto& [launch, findings] : analysis.launches) {
        launches.push_back(&facts_.emplace_back(session, launch));
    }
}

void Report::leaveOutOtherKernels() {
    std::erase_if(analysis.launches, [&](const auto& entry) {
        const std::string& name = session.trace.seriesOf(session.trace.launch(entry.first)).name;
        return std::ranges::count(analysis.kernels, name, &KernelSummary::name) == 0;
    });
}

/// Drops what was not chosen, and adds the chosen launches that the analysis passed over.
void Report::narrowAnalysis(const KernelPattern& pattern) {
    const auto chosen = [&](LaunchId launch) {
        return launch != 0 &&
               pattern.matches(session.trace.seriesOf(session.trace.launch(launch)).name) &&
               (options.launches.empty() || std::ranges::count(options.launches, launch) > 0);
    };
    std::erase_if(analysis.kernels,
                  [&](const KernelSummary& kernel) { return !pattern.matches(kernel.name); });
    if (analysis.kernels.empty()) {
        fail("No kernel of the session matches \"{}\".", options.kernel);
    }
    for (const KernelSummary* kernel : eachCodeOf(analysis.kernels)) {
        analysis.launches.try_emplace(kernel->representative);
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
    std::erase_if(analysis.ranked, [&](const Finding& finding) { return !chosen(finding.launch); });
    if (!options.launches.empty()) {
        analysis.ranked = ownProblemsOf(session, analysis);
    }
    analysis.program.clear();
    // A brief report has little else, so it must not send its reader to a problem that it lacks.
    if (options.brief) {
        analysis.verdict.back() = verdictOf(session, analysis).back();
    }
}

std::vector<std::string> Report::caveats() const {
    if (session.recording.complete && !wants(Section::Summary)) {
        return {};
    }
    return caveatsOf(session.recording);
}

std::string Report::titleOf(const LaunchFacts& launch) const {
    return fmt::format("Launch {}: {}", launch.id,
                       kernelLabel(launch.series.name, analysis.variants.numberOf(launch.series)));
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
    if (wants(Section::Summary)) {
        tables = {kernelTable(analysis.kernels), copyTable(totals()), callTable(totals()),
                  rangeTable(totals()), launchTable(launches, analysis.variants)};
    }
    if (wants(Section::Findings)) {
        tables.insert(tables.end(), {findingTable("problems", analysis.ranked),
                                     findingTable("findings", allFindings())});
    }
    if (wants(Section::Metrics)) {
        tables.push_back(metricTable(launches, metrics));
    }
    // These take a while for large kernels.
    const auto addIfWanted = [&](Section section, std::string_view key, auto make) {
        if (wants(section) && (options.table.empty() || options.table == key)) {
            tables.push_back(make(launches));
        }
    };
    addIfWanted(Section::Source, "source_lines", sourceTable);
    addIfWanted(Section::Sass, "instructions", instructionTable);
    addIfWanted(Section::Source, "call_sites", callSiteTable);
    addIfWanted(Section::Ptx, "ptx_lines", ptxTable);
    if (wants(Section::Summary)) {
        tables.push_back(stepTable(session.trace, analysis));
        tables.push_back(gpuMetricTable(session.trace, analysis));
        if (options.table.empty() || options.table == "operators") {
            tables.push_back(operatorTable(session.trace, analysis.chosen.time));
        }
        if (options.table.empty() || options.table == "host_lines") {
            tables.push_back(hostLineTable(session.trace, analysis.chosen.time));
        }
    }
    if (!options.table.empty()) {
        std::erase_if(tables, [&](const Table& table) { return table.key != options.table; });
    }
    return tables;
}

std::vector<std::string> caveatsOf(const Recording& recording) {
    std::vector<std::string> caveats = warningsOf(recording);
    if (!recording.complete) {
        caveats.insert(caveats.begin(),
                       "This recording is incomplete, so its totals are not those of a whole run.");
    }
    return caveats;
}

std::string reportCsv(const Report& report) {
    std::vector<std::string> parts;
    for (const auto& table : report.tables()) {
        if (!table.rows.empty() || !report.options.table.empty()) {
            parts.push_back(toCsv(table));
        }
    }
    // A single table stays a file with one header, which any program can read.
    const auto caveats = report.caveats();
    if (!caveats.empty() && report.options.table.empty()) {
        parts.push_back(toCsv(warningTable(caveats)));
    }
    return join(parts, "\n");
}

} // namespace wg
