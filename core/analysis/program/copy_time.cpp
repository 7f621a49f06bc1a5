// More time in copies between host and device than in kernels.
#include "core/analysis/program/copies.h"

namespace wg {

Findings findCopyTime(const Activity& activity) {
    const auto copies = hostCopies(activity);
    const double copying = totalTime(unite(copies)), computing = activity.computing;
    if (copying <= computing || copying < 200'000) {
        return {};
    }
    return {
        {.severity = Severity::Problem,
         .title = "Copies take longer than kernels",
         .explanation = "The GPU does little with the data that it is sent, so the link to the "
                        "host matters more "
                        "than any kernel.",
         .arithmetic = fmt::format("{} for {} in {}, against {} in kernels.", formatTime(copying),
                                   formatBytes(totalBytes(copies)),
                                   counted(copies.size(), "copy", "copies"), formatTime(computing)),
         .advice = "Keep data on the GPU between kernels, copy back only what the host needs, and "
                   "send smaller types.",
         .savedTime = (copying - computing) / 4,
         .estimate =
             "A quarter of the copy time beyond the kernels' time, because some copies are needed.",
         .interval = longestOf(copies),
         .charts = {{Chart::Bars,
                     "Time",
                     Chart::Time,
                     {{"Copies", copying, 0, true}, {"Kernels", computing}}}},
         .values = {{"copy_ns", copying}, {"kernel_ns", computing}}}};
}

} // namespace wg
