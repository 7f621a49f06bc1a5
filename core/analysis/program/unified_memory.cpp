// Page faults and migrations of managed memory.
#include "core/analysis/program/copies.h"
#include "core/analysis/program/thresholds.h"
#include "core/analysis/rules.h"
#include "core/base/plural.h"

namespace wg {
namespace {

struct Paging {
    std::map<std::string, double> timeByName;
    double bytes = 0, faults = 0;
    Nanoseconds stalled = 0; ///< The time in which any page fault was open.
    Interval firstToLast;
};

Paging tallyPaging(const Activity& activity) {
    Paging paging;
    Union faulting;
    for (const Event& event : activity.paging().inOrder()) {
        if (paging.timeByName.empty()) {
            paging.firstToLast.start = event.start;
        }
        paging.firstToLast.end = event.end;
        paging.timeByName[activity.trace.seriesOf(event).name] +=
            static_cast<double>(event.duration());
        paging.bytes += static_cast<double>(event.bytes());
        paging.faults += static_cast<double>(event.faults());
        if (event.kind == EventKind::PageFault) {
            paging.stalled += faulting.add(event.time()).duration();
        }
    }
    return paging;
}

/// Each kernel loses its time in page faults, but for the share that moving the data still takes.
ProgramCure prefetchInstead(const Activity& activity, const Paging& paging,
                            const PinnedRate& rate) {
    const double moving = 1e9 * paging.bytes / rate.bytesPerSecond;
    const double needless = std::max(0.0, 1 - ratio(moving, paging.stalled));
    const auto isFault = [&](const Series& series) {
        return series.kind == EventKind::PageFault && activity.isOnTheGpu(series);
    };
    Coverage faults(timeOf(activity.eventsWhere(isFault)));
    Union running;
    ProgramCure cure(activity, ProgramCure::Plain);
    for (const Event& kernel : activity.kernels().inOrder(paperSpanOf(activity))) {
        if (const Nanoseconds stalled = faults.within(running.add(kernel.time())); stalled > 0) {
            cure.shorten(kernel, 1 - needless * ratio(stalled, kernel.duration()));
        }
    }
    return cure;
}

} // namespace

Findings findUnifiedMemory(const Activity& activity) {
    const Paging paging = tallyPaging(activity);
    if (paging.timeByName.empty()) {
        return {};
    }
    Finding finding{
        .title = fmt::format("{} of managed memory migrated", formatBytes(paging.bytes)),
        .explanation = "When a kernel touches a managed page that is on the host, its warps stop "
                       "until the driver has moved the page.",
        .arithmetic = fmt::format("{} of page faults took {}, and {} migrated.",
                                  countedOnAverage(paging.faults, "group"),
                                  formatTime(paging.stalled), formatBytes(paging.bytes)),
        .interval = paging.firstToLast,
        .charts = {chartOfLargest("Time", Chart::Time, paging.timeByName)},
        .values = {{"migrated_bytes", paging.bytes}, {"fault_ns", paging.stalled}},
    };
    if (paging.stalled > 0 && paging.stalled >= shareOf(activity.kernelTime(), Share::Twentieth)) {
        finding.title = "Kernels wait for managed memory to migrate";
        finding.advice = "Move the data ahead of the kernel with cudaMemPrefetchAsync, and mark "
                         "data that both sides only read with cudaMemAdvise.";
        const PinnedRate rate = PinnedRate::of(activity);
        finding.programCure = finished(prefetchInstead(activity, paging, rate));
        finding.paperChange =
            "without the page faults, and with the data moving " + rate.describe();
    }
    return {finding};
}

} // namespace wg
