// A session, a comparison or one access, as text, CSV or JSON.
#pragma once

#include "core/base/pattern.h"
#include "core/memory/lane_map.h"
#include "core/report/change_tables.h"
#include "core/report/tables.h"

#include <array>
#include <deque>
#include <set>

namespace wg {

/// It changes only when a key goes or changes its meaning.
inline constexpr int jsonSchemaVersion = 1;

struct TableName {
    const char* key;   ///< In --table, CSV and JSON.
    const char* title; ///< In the window's menu.
};

inline constexpr std::array reportTables{TableName{"kernels", "Kernels"},
                                         TableName{"copies", "Copies"},
                                         TableName{"api_calls", "API Calls"},
                                         TableName{"ranges", "Ranges"},
                                         TableName{"steps", "Steps"},
                                         TableName{"operators", "Operators"},
                                         TableName{"host_lines", "Host Lines"},
                                         TableName{"launches", "Analysed Launches"},
                                         TableName{"problems", "Problems"},
                                         TableName{"findings", "All Findings"},
                                         TableName{"metrics", "Metrics"},
                                         TableName{"source_lines", "Source Lines"},
                                         TableName{"instructions", "Instructions"},
                                         TableName{"call_sites", "Call Sites"},
                                         TableName{"ptx_lines", "PTX"},
                                         TableName{"gpu_metrics", "GPU Metrics"}};

enum class Section { Summary, Findings, Metrics, Source, Sass, Ptx };

/// As the user gave them.
struct ReportOptions {
    std::vector<std::string> sections; ///< Empty for all that have data.
    std::vector<std::string> metrics;  ///< Empty for all.
    std::vector<LaunchId> launches;    ///< Empty for the analysed ones.
    std::string kernel;                ///< A regular expression.
    std::string table;                 ///< One of reportTables; empty for all.
    RunPart part;
    bool brief = false; ///< One screen of text; in other formats, the summary and the findings.
};

/// What a report is about, whatever its format. It refers to the session, which must outlive it.
class Report {
public:
    /// Runs the analysis. Throws if the options name something that the session lacks.
    Report(const Session& session, ReportOptions options);
    Report(const Report&) = delete;
    Report& operator=(const Report&) = delete;

    const Session& session;
    ReportOptions options;
    Analysis analysis; ///< Narrowed to the chosen launches and kernels.
    Launches launches;
    std::vector<Metric> metrics;

    /// The sections that the options name, or none if they leave the choice to the format.
    const std::set<Section>& askedFor() const { return askedFor_; }
    bool wants(Section section) const { return askedFor_.empty() || askedFor_.contains(section); }

    /// caveatsOf() the recording. They belong to the summary, unless the recording is incomplete:
    /// that is said whichever sections are wanted.
    std::vector<std::string> caveats() const;

    /// Has the totals of the chosen part, or of the whole run.
    const Trace& totals() const { return analysis.totals ? *analysis.totals : session.trace; }

    /// "Launch 57: matmul variant 2"
    std::string titleOf(const LaunchFacts& launch) const;

    /// Those about the program, and then those of each launch.
    Findings allFindings() const;

    /// The wanted ones, in the order in which they are printed.
    std::vector<Table> tables() const;

private:
    /// Those that do not run in the chosen part.
    void leaveOutOtherKernels();
    void narrowAnalysis(const KernelPattern& pattern);

    std::set<Section> askedFor_;
    std::deque<LaunchFacts> facts_; ///< What `launches` points to.
};

/// A recording's warnings, and first of all that it is incomplete, if it is.
std::vector<std::string> caveatsOf(const Recording& recording);

std::string reportText(const Report& report);
std::string reportBrief(const Report& report);
std::string reportCsv(const Report& report);
std::string reportJson(const Report& report);
std::string reportHtml(const Report& report);

/// A line for each caveat and each problem, as a compiler prints its warnings.
std::string reportWarnings(const Report& report);
std::string warningLine(const Finding& finding, std::string_view severity);

/// Each kind once, as "NVIDIA H200 (132 multiprocessors)".
std::string describeGpus(const Trace& trace);

/// "About 2 ms (1.5 ms to 3 ms) over 5 launches, measured." Empty if nothing is saved.
std::string describeGain(const Finding& finding);

/// The same, and how that was reckoned.
std::string describeSaving(const Finding& finding);

/// What `record` prints when it is done: the kernels and then, with an analysis, the brief report.
std::string briefSummary(const Session& session, const Analysis* analysis);

std::string comparisonText(const Comparison& comparison);
/// `after` has the source of the new problems.
std::string comparisonBrief(const Comparison& comparison, const Session& after);
std::string comparisonJson(const Comparison& comparison);

/// The sentence, and a picture of at most `rows` wavefronts or cache lines.
std::string laneMapText(const LaneMap& map, Space space, std::string_view indent, int rows);
std::string laneMapJson(const LaneMap& map);

} // namespace wg
