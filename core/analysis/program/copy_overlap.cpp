// Copies between kernels that could have run beside them.
#include "core/analysis/program/copies.h"

namespace wg {

Findings findCopyOverlap(const Activity& activity) {
    const auto computing = unite(activity.workOfKind(EventKind::Kernel));
    if (computing.empty()) {
        return {};
    }
    // The first input and the last result have nothing to overlap with.
    const auto copies = hostCopies(activity, [&](const Event& copy, const Series&) {
        return copy.end > computing.front().start && copy.start < computing.back().end;
    });
    const auto copying = unite(copies);
    Nanoseconds overlapped = 0;
    for (const auto& interval : copying) {
        overlapped += overlap(computing, interval);
    }
    const Nanoseconds possible = std::min(totalTime(copying), totalTime(computing));
    if (copies.size() < 2 || possible < activity.duration / 10 || overlapped >= possible / 4) {
        return {};
    }
    return {
        {.severity = Severity::Problem,
         .title = "Copies and kernels take turns",
         .explanation = "The GPU can copy and compute at the same time, but only for work on "
                        "different streams, "
                        "with pinned host memory.",
         .arithmetic = fmt::format("Of the {} that could overlap, {} did.", formatTime(possible),
                                   formatPercent(ratio(overlapped, possible))),
         .advice = "Split the data into chunks, and give each chunk's cudaMemcpyAsync and kernel a "
                   "stream of its own.",
         .savedTime = static_cast<double>(possible - overlapped) / 2,
         .estimate = "Half of the time that could overlap and did not.",
         .interval = longestOf(copies),
         .values = {{"possible_ns", possible}, {"overlapped_ns", overlapped}}}};
}

} // namespace wg
