// Many copies so small that their fixed cost is all there is.
#include "core/analysis/program/copies.h"
#include "core/analysis/program/thresholds.h"

namespace wg {
namespace {

/// Fewer are a program's set-up, and not its loop.
constexpr std::uint64_t fewestCopies = 50;
constexpr double savedShareOfSmall = 0.5;

} // namespace

Findings findSmallCopies(const Activity& activity) {
    const CopyTally copies = tallyHostCopies(
        activity, [](const Event& copy, const Series&) { return copy.bytes() < smallCopyBytes; });
    if (copies.count < fewestCopies || !matters(copies.time, Share::Fiftieth, activity)) {
        return {};
    }
    return {{
        .severity = Severity::Problem,
        .title = fmt::format("{} small copies", formatCount(copies.count)),
        .explanation = "Each copy costs a few microseconds whatever its size, so small ones use a "
                       "sliver of the link.",
        .arithmetic = fmt::format("They average {}, and reach {}. Their calls took the host {}.",
                                  formatBytes(ratio(copies.bytes, copies.count)),
                                  formatRate(copies.rate()), formatTime(copies.callTime)),
        .advice = "Gather them into one buffer and copy that, or pass small values as kernel "
                  "parameters.",
        .savedTime = savedShareOfSmall * static_cast<double>(copies.time),
        .estimate = "Half of their time on the GPU.",
        .interval = copies.firstToLast,
        .values = {{"copies", copies.count}},
    }};
}

} // namespace wg
