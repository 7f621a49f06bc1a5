// Large copies that are slow because their host memory is pageable.
#include "core/analysis/program/copies.h"
#include "core/analysis/program/thresholds.h"

namespace wg {
namespace {

/// From this size on, a copy's rate is that of the link, and no longer of its fixed cost.
constexpr std::int64_t largeCopyBytes = 1 << 20;
/// Of what the rate of this run's pinned copies promises.
constexpr double savedShareOfTheDifference = 0.5;
/// Where there is no pinned copy to go by. They are commonly twice as fast.
constexpr double savedShareOfTheTime = 0.25;

CopyTally tallyLarge(const Activity& activity, bool pageable) {
    return tallyHostCopies(activity, [=](const Event& copy, const Series& series) {
        return copy.bytes() >= largeCopyBytes && series.hasFlag(event_flags::pageable) == pageable;
    });
}

} // namespace

Findings findSlowCopies(const Activity& activity) {
    const CopyTally copies = tallyLarge(activity, true);
    if (copies.count == 0) {
        return {};
    }
    const double time = copies.time;
    Finding finding{
        .severity = Severity::Problem,
        .title =
            fmt::format("Copies from pageable memory reach only {}", formatRate(copies.rate())),
        .explanation = "The GPU cannot read pageable memory directly, so the driver copies it "
                       "through a pinned buffer of its own.",
        .arithmetic =
            fmt::format("{} in {}, taking {}.", formatBytes(copies.bytes),
                        counted(copies.count, "large copy", "large copies"), formatTime(time)),
        .advice =
            "Allocate these buffers once with cudaMallocHost, or pin them with cudaHostRegister.",
        .savedTime = savedShareOfTheTime * time,
        .estimate = "A quarter of their time; pinned copies are commonly twice as fast.",
        .interval = copies.longest,
        .values = {{"bytes", copies.bytes}, {"copy_ns", time}},
    };
    if (const CopyTally pinned = tallyLarge(activity, false); pinned.rate() > 0) {
        const double timeIfPinned = copies.bytes / ratio(pinned.bytes, pinned.time);
        finding.arithmetic +=
            fmt::format(" This run's pinned copies reached {}.", formatRate(pinned.rate()));
        finding.savedTime = savedShareOfTheDifference * (time - timeIfPinned);
        finding.estimate = "Half of what they would save at the rate of this run's pinned copies.";
    }
    if (!matters(finding.savedTime, Share::Hundredth, activity)) {
        return {};
    }
    return {finding};
}

} // namespace wg
