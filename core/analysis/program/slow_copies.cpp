// Large copies that are slow because their host memory is pageable.
#include "core/analysis/program/copies.h"
#include "core/analysis/program/thresholds.h"

namespace wg {
namespace {

Findings judgeSlowCopies(const Activity& activity, const CopyFilter& isSlow) {
    const CopyTally copies = tallyHostCopies(activity, isSlow);
    if (copies.count == 0 || !matters(copies.time, Share::Hundredth, activity)) {
        return {};
    }
    const PinnedRate pinned = PinnedRate::of(activity);
    ProgramCure cure(activity, ProgramCure::Plain);
    for (const Event& copy : hostCopies(activity).inOrder(paperSpanOf(activity))) {
        if (isSlow(copy, activity.trace.seriesOf(copy))) {
            cure.shorten(copy, pinned.shareOf(copy));
        }
    }
    return {{
        .title =
            fmt::format("Copies from pageable memory reach only {}", formatRate(copies.rate())),
        .explanation = "The GPU cannot read pageable memory directly, so the driver copies it "
                       "through a pinned buffer of its own.",
        .arithmetic = fmt::format("{} in {}, taking {}.", formatBytes(copies.bytes),
                                  counted(copies.count, "large copy", "large copies"),
                                  formatTime(copies.time)),
        .advice = adviceOnPinning(activity.trace, copies),
        .interval = copies.longest,
        .values = {{"bytes", copies.bytes}, {"copy_ns", copies.time}},
        .programCure = finished(std::move(cure)),
        .paperChange = "with these copies " + pinned.describe(),
    }};
}

} // namespace

Findings findSlowCopies(const Activity& activity) {
    const auto isSlow = [](const Event& copy, const Series& series) {
        return copy.bytes() >= largeCopyBytes && series.hasFlag(event_flags::pageable);
    };
    return judgeEachCopySite(activity, isSlow,
                             std::bind_front(judgeSlowCopies, std::cref(activity)));
}

} // namespace wg
