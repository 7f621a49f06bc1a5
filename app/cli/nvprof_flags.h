// nvprof's command line.
#pragma once

#include "app/cli/nvprof_scope.h"
#include "core/record/options.h"
#include "core/report/nvprof_report.h"

#include <optional>

namespace wg::cli {

struct NvprofFlags {
    /// With the measurements of --analysis-metrics and --source-level-analysis alone.
    RecordOptions options;
    std::optional<NvprofScope> analysisScope; ///< For those measurements.
    nvprof::Layouts layouts;
    std::vector<NvprofScope> scopes; ///< One for each of the layouts' requests.
    std::string input, logFile;
    bool quiet = false, listsMetrics = false, listsEvents = false;
};

/// Nothing if the help or the version was asked for, and has been printed.
std::optional<NvprofFlags> parseNvprofFlags(std::vector<std::string> words);

} // namespace wg::cli
