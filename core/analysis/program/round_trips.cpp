// Small results for which the host stops again and again, as with .item() in a loop.
#include "core/analysis/program/copies.h"
#include "core/analysis/program/host_places.h"
#include "core/analysis/program/host_time.h"
#include "core/analysis/program/host_waits.h"
#include "core/analysis/program/thresholds.h"

namespace wg {
namespace {

/// Fewer are a program's results, and not its loop.
constexpr std::uint64_t fewestInSteps = 3, fewestInAWholeRun = 10;

} // namespace

Findings findRoundTrips(const Activity& activity) {
    if (!matters(activity.idle, Share::Fiftieth, activity)) {
        return {};
    }
    ProgramCure cure(activity, ProgramCure::Conditional);
    std::uint64_t count = 0;
    double bytes = 0;
    Nanoseconds waited = 0;
    Event last;
    HostPlaces lines(activity.trace);
    forEachWait(activity, [&](const HostWait& wait) {
        if (!wait.download || wait.download->bytes() >= smallCopyBytes) {
            return;
        }
        if (wait.download->id != last.id) {
            last = *wait.download;
            ++count;
            bytes += static_cast<double>(last.bytes());
            cure.takeOutCallOf(last);
            if (last.callTime != wait.call.time()) {
                waited += last.callTime.duration();
            }
        }
        waited += wait.call.duration();
        lines.add(last, static_cast<double>(wait.call.end - last.callTime.start));
        cure.takeOutHostTime(wait.call.time());
    });
    if (count < (activity.isWhole() ? fewestInAWholeRun : fewestInSteps)) {
        return {};
    }
    Finding finding{
        .title = fmt::format("The host stops {} times for a small result", formatCount(count)),
        .explanation = "It queues nothing more until the result has come. The GPU then runs dry, "
                       "and waits through whatever the host does next.",
        .arithmetic = fmt::format("The results average {}, and the host waited {} for them.",
                                  formatBytes(ratio(bytes, count)), formatTime(waited)),
        .advice = usesPyTorch(activity.trace)
                      ? "Look for .item(), .cpu(), .tolist(), print or an if on a tensor in the "
                        "loop. Keep the value on the GPU, and read it every so many steps."
                      : "If the host only logs the value, gather it on the GPU and fetch it later. "
                        "If it decides with it, as in a test of convergence, test every so many "
                        "rounds, or test the value of the round before. The wait itself must stay.",
        .interval = last.time(),
        .values = {{"round_trips", count}, {"wait_ns", waited}},
        .programCure = finished(std::move(cure)),
        .paperChange = "with the host going on instead of waiting for these results",
    };
    lines.attachTo(finding, "waiting");
    return {finding};
}

} // namespace wg
