// What one run of an analysis pass measured, read from its captures.
#pragma once

#include "core/record/measure/code_library.h"
#include "core/record/measure/planner.h"

namespace wg {

struct CodeOffset {
    std::string fingerprint;
    std::uint32_t offset = 0;
    auto operator<=>(const CodeOffset&) const = default;
};

struct MeasuredSite {
    AccessSite site;
    AccessTotals totalsIfCounting;
};

struct LaunchResult {
    MeasurementOutcome outcome;
    std::string kernel; ///< The fingerprint of its code, if this pass saw it.
    std::map<CodeOffset, std::map<std::string, std::uint64_t>>
        figures; ///< By stall reason or SASS metric.
    std::multimap<CodeOffset, MeasuredSite> sites;
    std::map<std::string, double, std::less<>> counters;
    std::uint32_t blockStride = 1;
};

struct PassResults {
    Measurement measurement = Measurement::Samples;
    std::map<LaunchId, LaunchResult> launches; ///< Every planned launch.
    std::string failure;
    std::vector<std::string> warnings;
};

/// `whyUnmet` explains a launch that the pass never met, when the pass itself reports no failure.
PassResults readPassResults(Measurement measurement, const std::filesystem::path& folder,
                            const std::vector<PlannedLaunch>& plan, CodeLibrary& library,
                            const std::string& whyUnmet, bool endedOnPurpose);

} // namespace wg
