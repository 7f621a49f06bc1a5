// Kernels too small to fill the GPU that run one after another all the same.
#include "core/analysis/rules.h"

namespace wg {

Findings findKernelConcurrency(const Activity& activity) {
    if (!activity.device) {
        return {};
    }
    constexpr Nanoseconds worthOverlapping = 20'000;
    const auto isSmall = [&](const Event& kernel) {
        return kernel.duration() >= worthOverlapping &&
               2 * activity.trace->seriesOf(kernel).shape.grid.count() <=
                   static_cast<std::uint64_t>(activity.device->properties.multiprocessors);
    };
    const auto kernels = activity.workOfKind(EventKind::Kernel);
    std::vector<const Event*> waiting;
    Nanoseconds hideable = 0, reached = INT64_MIN;
    for (std::size_t i = 1; i < kernels.size(); ++i) {
        const Event &previous = *kernels[i - 1], &kernel = *kernels[i];
        const Event* call = activity.callOf(kernel);
        reached = std::max(reached, previous.end);
        if (!isSmall(previous) || !isSmall(kernel) || kernel.start < reached || !call ||
            call->end > previous.end) {
            continue;
        }
        waiting.push_back(&kernel);
        hideable += std::min(previous.duration(), kernel.duration());
    }
    if (waiting.empty() || hideable < totalTime(kernels) / 10) {
        return {};
    }
    return {
        {.severity = Severity::Problem,
         .title = fmt::format("{} for another, with room for both",
                              counted(waiting.size(), "small kernel waits", "small kernels wait")),
         .explanation =
             fmt::format("Kernels such as {} use at most half of the multiprocessors, and were "
                         "queued behind one just as small.",
                         labelOf(activity.trace->seriesOf(*waiting.front()))),
         .arithmetic = fmt::format("{} of the {} in kernels could run beside the kernel before.",
                                   formatTime(hideable), formatTime(totalTime(kernels))),
         .advice = "If they do not depend on each other, launch them on different streams, or as "
                   "one kernel "
                   "with more blocks.",
         .savedTime = static_cast<double>(hideable) / 10,
         .estimate = "A tenth of that time, because the kernels may depend on each other.",
         .interval = Interval{waiting.front()->start, waiting.back()->end},
         .values = {{"kernels", waiting.size()}}}};
}

} // namespace wg
