// Copies that were asked to be asynchronous, and are not.
#include "core/analysis/program/copies.h"
#include "core/analysis/program/thresholds.h"

namespace wg {
namespace {

/// It depends on the other work that there is to hide them behind.
constexpr double savedShareOfPageable = 0.25;

bool wasAskedToBeAsynchronous(const Trace& trace, const Event& copy) {
    if (trace.seriesOf(copy).hasFlag(event_flags::asynchronous)) {
        return true;
    }
    // Only its call's name tells, in the files of some other tools.
    const auto call = copy.call();
    return call && trace.series[call->series].name.ends_with("Async");
}

} // namespace

Findings findPageableAsync(const Activity& activity) {
    const CopyTally copies =
        tallyHostCopies(activity, [&](const Event& copy, const Series& series) {
            return series.hasFlag(event_flags::pageable) && copy.bytes() > smallCopyBytes &&
                   wasAskedToBeAsynchronous(activity.trace, copy);
        });
    const double blocked = copies.callTime;
    if (copies.count == 0 || !matters(blocked, Share::Fiftieth, activity)) {
        return {};
    }
    return {{
        .severity = Severity::Problem,
        .title = fmt::format("{} pageable memory", counted(copies.count, "asynchronous copy uses",
                                                           "asynchronous copies use")),
        .explanation = "With pageable memory, cudaMemcpyAsync holds the host until the data has "
                       "been staged or has arrived, so nothing more is queued meanwhile.",
        .arithmetic = fmt::format("These calls held the host for {}, {} each. With pinned memory "
                                  "a call takes a few microseconds.",
                                  formatTime(blocked), formatTime(ratio(blocked, copies.count))),
        .advice = "Allocate these buffers with cudaMallocHost, or pin them with cudaHostRegister.",
        .savedTime = savedShareOfPageable * static_cast<double>(copies.time),
        .estimate = "A quarter of the copies' time, which other work could then hide.",
        .interval = copies.longest,
        .values = {{"copies", copies.count}, {"blocked_ns", blocked}},
    }};
}

} // namespace wg
