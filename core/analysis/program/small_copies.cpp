// Many copies so small that their fixed cost is all there is.
#include "core/analysis/program/copies.h"

namespace wg {

Findings findSmallCopies(const Activity& activity) {
    constexpr std::int64_t small = 64 << 10;
    const auto copies =
        hostCopies(activity, [](const Event& copy, const Series&) { return copy.value < small; });
    const double time = totalTime(copies);
    if (copies.size() < 50 || time < static_cast<double>(activity.duration) / 50) {
        return {};
    }
    return {
        {.severity = Severity::Problem,
         .title = fmt::format("{} small copies", formatCount(copies.size())),
         .explanation = "Each copy costs a few microseconds whatever its size, so small ones use a "
                        "sliver of the link.",
         .arithmetic = fmt::format("They average {}, and reach {}. Their calls took the host {}.",
                                   formatBytes(totalBytes(copies) / copies.size()),
                                   formatRate(ratio(totalBytes(copies) * 1e9, time)),
                                   formatTime(callTime(activity, copies))),
         .advice = "Gather them into one buffer and copy that, or pass small values as kernel "
                   "parameters.",
         .savedTime = time / 2,
         .estimate = "Half of their time on the GPU.",
         .interval = Interval{copies.front()->start, copies.back()->end},
         .values = {{"copies", copies.size()}}}};
}

} // namespace wg
