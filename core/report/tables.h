// The tables of a report.
#pragma once

#include "core/analysis/analysis.h"
#include "core/analysis/metrics.h"
#include "core/report/table.h"

namespace wg {

/// A row for each name, with its variants nested.
Table kernelTable(const std::vector<KernelSummary>& kernels);
/// The same for the window: with each kernel's limiter and share of its roof, which an excerpt's
/// kernels take from the whole session's, and with the columns that matter most first.
Table ratedKernelTable(const std::vector<KernelSummary>& kernels, const Analysis& analysis);
Table copyTable(const Trace& trace);
Table callTable(const Trace& trace);
Table rangeTable(const Trace& trace);
Table warningTable(const std::vector<std::string>& warnings);
Table findingTable(std::string key, const Findings& findings);
/// One of a finding's own. The first column is "label".
Table figureTable(const FigureTable& figures);

// These are in program_tables.cpp.
/// Each GPU's steps, as far as they lie in the chosen part.
Table stepTable(const Trace& trace, const Analysis& analysis);
/// Each GPU's metrics in the part of the run that is judged. It reads their events.
Table gpuMetricTable(const Trace& trace, const Analysis& analysis);
/// These two read the events in the interval.
Table operatorTable(const Trace& trace, Interval within, const std::stop_token& stop = {});
Table hostLineTable(const Trace& trace, Interval within, const std::stop_token& stop = {});

// These are in launch_tables.cpp, and have one row or more for each launch.
using Launches = std::vector<const LaunchFacts*>;
Table launchTable(const Launches& launches, const Variants& variants);
Table metricTable(const Launches& launches, const std::vector<Metric>& metrics);

// These are in code_tables.cpp.
/// A line that only calls inlined functions has a row too, with 0 for its own figures.
Table sourceTable(const Launches& launches);
/// Each launch's call tree, in which a row's figures include those of the rows inside it.
Table callSiteTable(const Launches& launches);
Table ptxTable(const Launches& launches);
Table instructionTable(const Launches& launches);

/// Everything that the timeline knows about one event, as names and values.
Table propertyTable(const Session& session, const Event& event);

/// The lines of one of the session's source files; none if it lacks the file.
std::vector<std::string_view> sourceLinesOf(const Session& session, std::string_view path);

/// The grid, the block and the registers, each empty if an imported file did not have it.
Row shapeCells(const LaunchShape& shape);

/// "32 (ideal 1)", "4", or nothing without accesses.
std::string describePerAccess(const Traffic& traffic);

/// "128×128 blocks of 32×8 threads", or "shape not recorded" for an imported launch that has none.
std::string describeShape(const LaunchShape& shape);

} // namespace wg
