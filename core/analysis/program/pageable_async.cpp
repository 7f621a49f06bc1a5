// Copies that were asked to be asynchronous, and are not.
#include "core/analysis/program/copies.h"
#include "core/analysis/program/thresholds.h"

namespace wg {
namespace {

bool wasAskedToBeAsynchronous(const Trace& trace, const Event& copy) {
    if (trace.seriesOf(copy).hasFlag(event_flags::asynchronous)) {
        return true;
    }
    // Only its call's name tells, in the files of some other tools.
    const auto call = copy.call();
    return call && trace.series[call->series].name.ends_with("Async");
}

Findings judgeBlockingCopies(const Activity& activity, const CopyFilter& blocks) {
    const CopyTally copies = tallyHostCopies(activity, blocks);
    const double blocked = copies.callTime;
    if (copies.count == 0 || !matters(blocked, Share::Fiftieth, activity)) {
        return {};
    }
    const PinnedRate pinned = PinnedRate::of(activity);
    ProgramCure cure(activity, ProgramCure::Plain);
    for (const Event& copy : hostCopies(activity).inOrder(paperSpanOf(activity))) {
        if (blocks(copy, activity.trace.seriesOf(copy))) {
            cure.shorten(copy, pinned.shareOf(copy));
            cure.takeOutCallOf(copy);
        }
    }
    return {{
        .title = fmt::format("{} pageable memory", counted(copies.count, "asynchronous copy uses",
                                                           "asynchronous copies use")),
        .explanation = "With pageable memory, cudaMemcpyAsync holds the host until the data has "
                       "been staged or has arrived, so nothing more is queued meanwhile.",
        .arithmetic = fmt::format("These calls held the host for {}, {} each. With pinned memory "
                                  "a call takes a few microseconds.",
                                  formatTime(blocked), formatTime(ratio(blocked, copies.count))),
        .advice = adviceOnPinning(activity.trace, copies),
        .interval = copies.longest,
        .values = {{"copies", copies.count}, {"blocked_ns", blocked}},
        .programCure = finished(std::move(cure)),
        .paperChange = "with these calls returning at once, and their copies " + pinned.describe(),
    }};
}

} // namespace

Findings findPageableAsync(const Activity& activity) {
    const auto blocks = [&](const Event& copy, const Series& series) {
        return series.hasFlag(event_flags::pageable) && copy.bytes() > smallCopyBytes &&
               wasAskedToBeAsynchronous(activity.trace, copy);
    };
    return judgeEachCopySite(activity, blocks,
                             std::bind_front(judgeBlockingCopies, std::cref(activity)));
}

} // namespace wg
