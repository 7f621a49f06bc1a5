// Large copies that are slow because their host memory is pageable.
#include "core/analysis/program/copies.h"

namespace wg {

Findings findSlowCopies(const Activity& activity) {
    const auto large = [&](bool pageable) {
        return hostCopies(activity, [=](const Event& copy, const Series& series) {
            return copy.value >= 1 << 20 &&
                   ((series.flags & event_flags::pageable) != 0) == pageable;
        });
    };
    const auto copies = large(true), pinned = large(false);
    const double time = totalTime(copies),
                 pinnedRate = ratio(totalBytes(pinned), totalTime(pinned));
    const double saved = pinnedRate > 0 ? (time - totalBytes(copies) / pinnedRate) / 2 : time / 4;
    if (copies.empty() || saved < static_cast<double>(activity.duration) / 100) {
        return {};
    }
    return {
        {.severity = Severity::Problem,
         .title = fmt::format("Copies from pageable memory reach only {}",
                              formatRate(ratio(totalBytes(copies) * 1e9, time))),
         .explanation =
             "The GPU cannot read pageable memory directly, so the driver copies it through a "
             "pinned buffer of its own.",
         .arithmetic =
             fmt::format("{} in {}, taking {}.{}", formatBytes(totalBytes(copies)),
                         counted(copies.size(), "large copy", "large copies"), formatTime(time),
                         pinnedRate > 0 ? fmt::format(" This run's pinned copies reached {}.",
                                                      formatRate(pinnedRate * 1e9))
                                        : ""),
         .advice =
             "Allocate these buffers once with cudaMallocHost, or pin them with cudaHostRegister.",
         .savedTime = saved,
         .estimate = pinnedRate > 0
                         ? "Half of what they would save at the rate of this run's pinned copies."
                         : "A quarter of their time; pinned copies are commonly twice as fast.",
         .interval = longestOf(copies),
         .values = {{"bytes", totalBytes(copies)}, {"copy_ns", time}}}};
}

} // namespace wg
