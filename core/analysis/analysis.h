// Runs the rules.
#pragma once

#include "core/analysis/finding.h"
#include "core/analysis/kernel_summary.h"

namespace wg {

struct Analysis {
    std::vector<KernelSummary> kernels;
    Findings program; ///< About the whole program, in the order of the stages.
    std::map<LaunchId, Findings>
        launches;    ///< For the analysed launches, and one of each costly kernel without any.
    Findings ranked; ///< Every problem, the largest saving first. Like launches are merged.
    std::array<std::string, 3> verdict;
    bool coversTimeline = true;
};

/// Without the timeline it is quick however many events there are, and lacks the findings about the
/// GPU's use.
enum class WithTimeline : bool { No, Yes };
Analysis analyzeSession(const Session& session, WithTimeline withTimeline = WithTimeline::Yes);

/// Problems first, the largest saving first; then notes in the order of the stages.
Findings analyzeLaunch(const Session& session, LaunchId launch);

} // namespace wg
