// Copies between kernels that could have run beside them.
#include "core/analysis/program/copies.h"
#include "core/analysis/program/thresholds.h"

namespace wg {
namespace {

/// A program that overlaps this much of what it could already knows how to.
constexpr double enoughOverlap = 0.25;
/// Chunks have to wait for each other at the start and the end.
constexpr double savedShareOfOverlap = 0.5;

Interval spanOfKernels(const Activity& activity) {
    Interval span = noTime;
    for (const Series* series : activity.kernelSeries()) {
        span.include(series->span);
    }
    return span;
}

Nanoseconds timeBesideKernels(const Activity& activity) {
    Coverage computing(timeOf(activity.kernels()));
    Nanoseconds overlapped = 0;
    const IntervalSource copying = timeOf(hostCopies(activity));
    while (const auto interval = copying()) {
        overlapped += computing.within(*interval);
    }
    return overlapped;
}

} // namespace

Findings findCopyOverlap(const Activity& activity) {
    // The first input and the last result have nothing to overlap with.
    const Interval kernels = spanOfKernels(activity);
    const CopyTally copies = tallyHostCopies(activity, [&](const Event& copy, const Series&) {
        return copy.end > kernels.start && copy.start < kernels.end;
    });
    const Nanoseconds possible = std::min(copies.covered, activity.use.computing);
    if (copies.count < 2 || !matters(possible, Share::Tenth, activity)) {
        return {};
    }
    const Nanoseconds overlapped = timeBesideKernels(activity);
    if (overlapped >= enoughOverlap * possible) {
        return {};
    }
    return {{
        .severity = Severity::Problem,
        .title = "Copies and kernels take turns",
        .explanation = "The GPU can copy and compute at the same time, but only for work on "
                       "different streams, with pinned host memory.",
        .arithmetic = fmt::format("Of the {} that could overlap, {} did.", formatTime(possible),
                                  formatPercent(ratio(overlapped, possible))),
        .advice = "Split the data into chunks, and give each chunk's cudaMemcpyAsync and kernel a "
                  "stream of its own.",
        .savedTime = savedShareOfOverlap * static_cast<double>(possible - overlapped),
        .estimate = "Half of the time that could overlap and did not.",
        .interval = copies.longest,
        .values = {{"possible_ns", possible}, {"overlapped_ns", overlapped}},
    }};
}

} // namespace wg
