// Page faults and migrations of managed memory.
#include "core/analysis/rules.h"

namespace wg {

Findings findUnifiedMemory(const Activity& activity) {
    if (activity.paging.empty()) {
        return {};
    }
    std::map<std::string, double> times;
    std::vector<const Event*> faults;
    double bytes = 0, faultCount = 0;
    for (const auto* event : activity.paging) {
        const Series& series = activity.trace->seriesOf(*event);
        times[series.name] += static_cast<double>(event->duration());
        (series.kind == EventKind::PageFault ? faultCount : bytes) +=
            static_cast<double>(event->value);
        if (series.kind == EventKind::PageFault) {
            faults.push_back(event);
        }
    }
    const Nanoseconds stalled = totalTime(unite(faults));
    const bool costly =
        stalled > 0 && stalled >= totalTime(activity.workOfKind(EventKind::Kernel)) / 20;
    return {
        {.severity = costly ? Severity::Problem : Severity::Note,
         .title = costly ? "Kernels wait for managed memory to migrate"
                         : fmt::format("{} of managed memory migrated", formatBytes(bytes)),
         .explanation =
             "When a kernel touches a managed page that is on the host, its warps stop until the "
             "driver has moved the page.",
         .arithmetic =
             fmt::format("{} groups of page faults took {}, and {} migrated.",
                         formatNumber(faultCount), formatTime(stalled), formatBytes(bytes)),
         .advice = costly ? "Move the data ahead of the kernel with cudaMemPrefetchAsync, and mark "
                            "data that "
                            "both sides only read with cudaMemAdvise."
                          : "",
         .savedTime = costly ? static_cast<double>(stalled) / 2 : 0,
         .estimate =
             costly ? "Half of the time in page faults, because the data still has to move." : "",
         .interval = Interval{activity.paging.front()->start, activity.paging.back()->end},
         .charts = {chartOfLargest("Time", Chart::Time, times)},
         .values = {{"migrated_bytes", bytes}, {"fault_ns", stalled}}}};
}

} // namespace wg
