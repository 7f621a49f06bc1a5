// nvprof's command line.
#pragma once

#include "core/record/recorder.h"
#include "core/report/nvprof_report.h"

namespace wg::cli {

/// What --kernels and --devices have chosen, for the events and metrics that follow them.
struct NvprofScope {
    std::string kernels; ///< NAME, or CONTEXT:STREAM:NAME:INVOCATION
    std::set<int> devices;

    /// Throws if `kernels` is malformed.
    std::set<LaunchId> launchesIn(const Trace& trace) const;
};

struct NvprofFlags {
    RecordOptions
        options; ///< With the passes of --analysis-metrics and --source-level-analysis alone.
    nvprof::Layouts layouts;
    std::vector<NvprofScope> scopes;          ///< One for each request.
    std::optional<NvprofScope> analysisScope; ///< For those passes.
    std::string input, logFile;
    bool quiet = false, listsMetrics = false, listsEvents = false;
};

/// Nothing if the help or the version was asked for, and has been printed.
std::optional<NvprofFlags> parseNvprofFlags(std::vector<std::string> words);

} // namespace wg::cli
