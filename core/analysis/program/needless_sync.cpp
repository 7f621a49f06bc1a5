// Waits for no result, after which the host only launches more work.
#include "core/analysis/program/host_places.h"
#include "core/analysis/program/host_time.h"
#include "core/analysis/program/host_waits.h"
#include "core/analysis/program/program_cure.h"
#include "core/analysis/program/thresholds.h"
#include "core/analysis/rules.h"

namespace wg {
namespace {

/// Fewer are no habit. The timeline is shown this many of them.
constexpr std::uint64_t fewestWaits = 10;

} // namespace

Findings findNeedlessSync(const Activity& activity) {
    if (!matters(activity.idle, Share::Fiftieth, activity)) {
        return {};
    }
    ProgramCure cure(activity, ProgramCure::Plain);
    std::uint64_t count = 0;
    Event first;
    Nanoseconds endOfFirstFew = 0, idle = 0;
    Coverage gaps(countedPartsOf(activity, gapsOf(activity)));
    Union waiting;
    HostPlaces lines(activity.trace);
    forEachWait(activity, [&](const HostWait& wait) {
        if (wait.download || !wait.isFollowedByLaunch ||
            activity.trace.seriesOf(wait.call).copies()) {
            return;
        }
        if (++count == 1) {
            first = wait.call;
        }
        if (count == fewestWaits) {
            endOfFirstFew = wait.call.end;
        }
        idle += gaps.within(waiting.add({wait.call.start, wait.nextCall.end + atOnce}));
        cure.takeOutHostTime(wait.call.time());
        lines.add(wait.call, 1);
    });
    if (count < fewestWaits || !matters(idle, Share::Fiftieth, activity)) {
        return {};
    }
    Finding finding{
        .title = fmt::format("{} waits are followed only by another launch", formatCount(count)),
        .explanation = fmt::format("The host calls {} and then launches again at once, without "
                                   "copying a result. Each time the GPU runs dry.",
                                   activity.trace.seriesOf(first).name),
        .arithmetic = fmt::format("The GPU was idle for {} around them, {} each.", formatTime(idle),
                                  formatTime(ratio(idle, count))),
        .advice = usesPyTorch(activity.trace)
                      ? "Remove torch.cuda.synchronize() from the loop. Work on one stream runs in "
                        "order without it, and torch.cuda.Event times it without a wait."
                      : "Remove these waits, unless the host reads mapped or managed memory after "
                        "them. Work on one stream runs in order without them, and "
                        "cudaStreamWaitEvent orders two streams without the host.",
        .interval = Interval{first.start, endOfFirstFew},
        .values = {{"waits", count}, {"idle_ns", idle}},
        .programCure = finished(std::move(cure)),
        .paperChange = "without these waits",
    };
    lines.attachTo(finding, "waits");
    return {finding};
}

} // namespace wg
