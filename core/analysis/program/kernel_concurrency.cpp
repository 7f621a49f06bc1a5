// Kernels too small to fill the GPU that run one after another all the same.
#include "core/analysis/program/thresholds.h"
#include "core/analysis/rules.h"

namespace wg {
namespace {

/// A shorter kernel is over before another stream has got going.
constexpr Nanoseconds worthOverlapping = 20'000;
/// The timeline does not tell whether the kernels depend on each other.
constexpr double savedShareOfHideable = 0.1;

/// Whether a launch of this duration leaves room for another like it.
bool isSmall(const Series& series, Nanoseconds duration, const Device& device) {
    const auto multiprocessors = static_cast<std::uint64_t>(device.properties.multiprocessors);
    return duration >= worthOverlapping && 2 * series.shape.grid.count() <= multiprocessors;
}

/// Small kernels that were already queued while a small one ran alone.
struct Waiting {
    std::uint64_t count = 0;
    Nanoseconds hideable = 0;
    Event first;
    Nanoseconds lastEnd = 0;
};

Waiting findWaiting(const Activity& activity) {
    const auto small = [&](const Event& kernel) {
        return isSmall(activity.trace.seriesOf(kernel), kernel.duration(), *activity.device);
    };
    Waiting waiting;
    std::optional<Event> previous;
    Nanoseconds reached = allTime.start;
    for (const Event& kernel : activity.kernels().inOrder()) {
        const auto call = kernel.call();
        const bool wasQueued = previous && call && call->time.end <= previous->end;
        if (wasQueued && kernel.start >= reached && small(*previous) && small(kernel)) {
            if (waiting.count == 0) {
                waiting.first = kernel;
            }
            ++waiting.count;
            waiting.hideable += std::min(previous->duration(), kernel.duration());
            waiting.lastEnd = kernel.end;
        }
        reached = std::max(reached, kernel.end);
        previous = kernel;
    }
    return waiting;
}

} // namespace

Findings findKernelConcurrency(const Activity& activity) {
    const auto mayBeSmall = [&](const Series* series) {
        return isSmall(*series, series->longest, *activity.device);
    };
    if (!activity.device || std::ranges::none_of(activity.kernelSeries(), mayBeSmall)) {
        return {};
    }
    const Waiting waiting = findWaiting(activity);
    const Nanoseconds kernelTime = activity.kernelTime();
    if (waiting.count == 0 || waiting.hideable < shareOf(kernelTime, Share::Tenth)) {
        return {};
    }
    return {{
        .severity = Severity::Problem,
        .title = fmt::format("{} for another, with room for both",
                             counted(waiting.count, "small kernel waits", "small kernels wait")),
        .explanation = fmt::format("Kernels such as {} use at most half of the multiprocessors, "
                                   "and were queued behind one just as small.",
                                   labelOf(activity.trace.seriesOf(waiting.first))),
        .arithmetic = fmt::format("{} of the {} in kernels could run beside the kernel before.",
                                  formatTime(waiting.hideable), formatTime(kernelTime)),
        .advice = "If they do not depend on each other, launch them on different streams, or as "
                  "one kernel with more blocks.",
        .savedTime = savedShareOfHideable * static_cast<double>(waiting.hideable),
        .estimate = "A tenth of that time, because the kernels may depend on each other.",
        .interval = Interval{waiting.first.start, waiting.lastEnd},
        .values = {{"kernels", waiting.count}},
    }};
}

} // namespace wg
