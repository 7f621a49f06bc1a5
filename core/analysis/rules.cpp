#include "core/analysis/rules.h"

namespace wg {

// Each declares the rule's function, and is its entry in the list.
#define WG_KERNEL_RULE(function)                                                                   \
    [](const LaunchFacts& launch) {                                                                \
        Findings function(const LaunchFacts&);                                                     \
        return function(launch);                                                                   \
    }
#define WG_GPU_RULE(function)                                                                      \
    [](const Activity& activity) {                                                                 \
        Findings function(const Activity&);                                                        \
        return function(activity);                                                                 \
    }
#define WG_SESSION_RULE(function)                                                                  \
    nullptr, [](const Session& session, const std::vector<KernelSummary>& kernels) {               \
        Findings function(const Session&, const std::vector<KernelSummary>&);                      \
        return function(session, kernels);                                                         \
    }

const std::vector<KernelRule>& kernelRules() {
    using enum Measurement;
    static const std::vector<KernelRule> rules{
        {"limiter", "Limiter", {Counters}, WG_KERNEL_RULE(findLimiter)},
        {"hotspots", "Hotspots and stalls", {Samples}, WG_KERNEL_RULE(findHotspots)},
        {"shared-access",
         "Shared access pattern",
         {Instructions, Addresses},
         WG_KERNEL_RULE(findSharedAccess)},
        {"shared-layout", "Shared layout", {Addresses}, WG_KERNEL_RULE(findSharedLayout)},
        {"shared-efficiency",
         "Shared efficiency",
         {Addresses},
         WG_KERNEL_RULE(findSharedEfficiency)},
        {"global-access",
         "Global access pattern",
         {Instructions, Addresses},
         WG_KERNEL_RULE(findGlobalAccess)},
        {"divergence", "Divergence", {Instructions}, WG_KERNEL_RULE(findDivergence)},
        {"warp-efficiency",
         "Instruction execution",
         {Instructions},
         WG_KERNEL_RULE(findWarpEfficiency)},
        {"small-grid", "Grid size", {}, WG_KERNEL_RULE(findSmallGrid)},
        {"occupancy", "Occupancy", {}, WG_KERNEL_RULE(findOccupancy)},
        {"spills", "Register spills", {Instructions}, WG_KERNEL_RULE(findSpills)},
        {"double-precision",
         "Double precision",
         {Instructions},
         WG_KERNEL_RULE(findDoublePrecision)},
        {"tensor-cores", "Tensor cores", {Instructions}, WG_KERNEL_RULE(findTensorCores)},
        {"unit-utilisation", "Unit utilisation", {Counters}, WG_KERNEL_RULE(findUnitUtilisation)},
        {"instruction-mix", "Instruction mix", {Instructions}, WG_KERNEL_RULE(findInstructionMix)},
        {"memory-bandwidth", "Memory hierarchy", {Counters}, WG_KERNEL_RULE(findMemoryBandwidth)},
        {"roofline", "Roofline", {Counters, Instructions}, WG_KERNEL_RULE(findRoofline)},
        {"different-work", "Run-to-run work", {Instructions}, WG_KERNEL_RULE(findDifferentWork)},
        {"source-mapping", "Source mapping", {}, WG_KERNEL_RULE(findSourceMapping)},
        {"data-quality", "Gaps in the data", {}, WG_KERNEL_RULE(findDataQuality)},
    };
    return rules;
}

const std::vector<ProgramRule>& programRules() {
    static const std::vector<ProgramRule> rules{
        {"kernel-ranking", "Kernel ranking", WG_SESSION_RULE(findKernelRanking)},
        {"kernel-efficiency", "Kernel efficiency", WG_SESSION_RULE(findKernelEfficiency)},
        {"repeated-runs", "Repeated runs", WG_SESSION_RULE(findRepeatedRuns)},
        {"gpu-utilisation", "Compute utilisation", WG_GPU_RULE(findGpuUtilisation)},
        {"idle-gaps", "Idle gaps", WG_GPU_RULE(findIdleGaps)},
        {"critical-path", "Critical path", WG_GPU_RULE(findCriticalPath)},
        {"needless-sync", "Synchronisation", WG_GPU_RULE(findNeedlessSync)},
        {"launch-bound", "Launch overhead", WG_GPU_RULE(findLaunchBound)},
        {"kernel-concurrency", "Kernel concurrency", WG_GPU_RULE(findKernelConcurrency)},
        {"copy-time", "Compute against copy time", WG_GPU_RULE(findCopyTime)},
        {"copy-overlap", "Copy overlap", WG_GPU_RULE(findCopyOverlap)},
        {"small-copies", "Small copies", WG_GPU_RULE(findSmallCopies)},
        {"slow-copies", "Slow copies", WG_GPU_RULE(findSlowCopies)},
        {"pageable-async", "Asynchronous copies", WG_GPU_RULE(findPageableAsync)},
        {"unified-memory", "Unified memory", WG_GPU_RULE(findUnifiedMemory)},
    };
    return rules;
}

Chart chartOfLoads(std::string title, const std::vector<UnitLoad>& loads) {
    Chart chart{Chart::Bars, std::move(title), Chart::Percent};
    for (const auto& load : loads) {
        chart.points.push_back({std::string(load.name), 100 * load.busy});
    }
    if (!loads.empty()) {
        std::ranges::max_element(chart.points, {}, &ChartPoint::y)->marked = true;
    }
    return chart;
}

Chart chartOfLargest(std::string title, Chart::Unit unit,
                     const std::map<std::string, double>& values, std::size_t limit) {
    Chart chart{Chart::Bars, std::move(title), unit};
    auto& points = chart.points;
    for (const auto& [label, value] : values) {
        if (value > 0) {
            points.push_back({label, value});
        }
    }
    std::ranges::stable_sort(points, std::greater{}, &ChartPoint::y);
    if (!points.empty()) {
        points.front().marked = true;
    }
    for (; points.size() > limit; points.pop_back()) {
        points[limit - 1] = {"All others", points[limit - 1].y + points.back().y};
    }
    return chart;
}

} // namespace wg
