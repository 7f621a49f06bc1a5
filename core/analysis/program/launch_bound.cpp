// Stretches in which kernels end faster than the host can launch them.
#include "core/analysis/rules.h"

namespace wg {

Findings findLaunchBound(const Activity& activity) {
    constexpr std::size_t shortestStretch = 20;
    constexpr Nanoseconds longestLaunch = 50'000;
    const auto kernels = activity.workWhere([](const Event& event, const Series& series) {
        return series.kind == EventKind::Kernel && event.value == 0;
    });
    const auto busy = unite(activity.work);
    std::size_t launches = 0;
    Nanoseconds idle = 0, running = 0;
    Interval longest;
    for (std::size_t first = 0, last = 0; first < kernels.size(); first = ++last) {
        while (last + 1 < kernels.size() &&
               kernels[last + 1]->start - kernels[last]->end < longestLaunch &&
               kernels[last + 1]->duration() < longestLaunch) {
            ++last;
        }
        const Interval stretch{kernels[first]->end, kernels[last]->end};
        const Nanoseconds working =
            last - first < shortestStretch ? stretch.duration() : overlap(busy, stretch);
        if (3 * working >= 2 * stretch.duration()) {
            continue;
        }
        launches += last - first;
        running += working;
        idle += stretch.duration() - working;
        longest = std::ranges::max(longest, stretch, {}, &Interval::duration);
    }
    if (launches == 0 || idle < activity.duration / 20) {
        return {};
    }
    return {
        {.severity = Severity::Problem,
         .title = fmt::format("{} short kernels wait for their launches", formatCount(launches)),
         .explanation =
             "These kernels end before the host has launched the next, so launching sets the pace. "
             "Recording adds about a microsecond to each launch.",
         .arithmetic =
             fmt::format("On average each ran for {}, and the GPU then waited {}.",
                         formatTime(ratio(running, launches)), formatTime(ratio(idle, launches))),
         .advice = "Capture the sequence in a CUDA graph (cudaStreamBeginCapture) and replay it "
                   "with one call, "
                   "or fuse the kernels.",
         .savedTime = static_cast<double>(idle) / 4,
         .estimate =
             "A quarter of the idle time in these stretches, because a graph leaves some gaps and "
             "recording widens them.",
         .interval = longest,
         .values = {{"launches", launches}, {"idle_ns", idle}}}};
}

} // namespace wg
