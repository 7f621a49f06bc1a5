// Many copies so small that their fixed cost is all there is.
#include "core/analysis/program/copies.h"
#include "core/analysis/program/thresholds.h"

namespace wg {
namespace {

/// Fewer are a program's set-up, and not its loop.
constexpr std::uint64_t fewestCopies = 50;

/// Of copies that follow each other in one direction, with no other work between them, the first
/// takes the data of all.
ProgramCure gatherCopies(const Activity& activity) {
    ProgramCure cure(activity, ProgramCure::Plain);
    const Series* previous = nullptr;
    for (const Event& piece : activity.work().inOrder(paperSpanOf(activity))) {
        const Series& series = activity.trace.seriesOf(piece);
        const bool isSmallCopy = series.crossesToHost() && piece.bytes() < smallCopyBytes;
        if (isSmallCopy && previous && previous->name == series.name) {
            cure.shorten(piece, 0);
            cure.takeOutCallOf(piece);
        }
        previous = isSmallCopy ? &series : nullptr;
    }
    return cure;
}

} // namespace

Findings findSmallCopies(const Activity& activity) {
    const auto isSmall = [](const Event& copy, const Series&) {
        return copy.bytes() < smallCopyBytes;
    };
    const CopyTally copies = tallyHostCopies(activity, isSmall);
    if (copies.count < fewestCopies || !matters(copies.time, Share::Fiftieth, activity)) {
        return {};
    }
    Finding finding{
        .title = fmt::format("{} small copies", formatCount(copies.count)),
        .explanation = "Each copy costs a few microseconds whatever its size, so small ones use a "
                       "sliver of the link.",
        .arithmetic = fmt::format("They average {}, and reach {}. Their calls took the host {}.",
                                  formatBytes(ratio(copies.bytes, copies.count)),
                                  formatRate(copies.rate()), formatTime(copies.callTime)),
        .advice = "Gather them into one buffer and copy that, or pass small values as kernel "
                  "parameters.",
        .interval = copies.firstToLast,
        .values = {{"copies", copies.count}},
        .programCure = finished(gatherCopies(activity)),
        .paperChange = "with those that follow each other gathered into one",
    };
    placesOfCopies(activity, isSmall).attachTo(finding, "time in these copies");
    return {finding};
}

} // namespace wg
