// Stretches in which kernels end faster than the host can launch them.
#include "core/analysis/program/host_places.h"
#include "core/analysis/program/host_time.h"
#include "core/analysis/program/program_cure.h"
#include "core/analysis/program/thresholds.h"
#include "core/analysis/rules.h"

namespace wg {
namespace {

/// Fewer launches in a row are not worth a graph.
constexpr std::uint64_t shortestStretch = 20;
/// Not even an operator in Python takes longer to launch, so a longer gap ends a stretch.
constexpr Nanoseconds longestLaunch = 300'000;
/// A stretch in which the GPU works for this share of the time is not held up by its launches.
constexpr double busyEnough = 0.85;

/// Kernels that follow each other closely, from the end of the kernel before them. The host does
/// not wait for the GPU between their launches.
struct Stretch {
    Interval time;
    Interval calls; ///< From the end of the call of the kernel before them.
    std::uint64_t launches = 0;

    bool isContinuedBy(const Event& kernel, const Activity& activity) const {
        if (kernel.duration() >= longestLaunch) {
            return false;
        }
        const Interval gap{time.end, kernel.start};
        if (gap.duration() < longestLaunch) {
            return true;
        }
        // A gap of which nothing is counted may have been of any length.
        const Nanoseconds counted = activity.countedWithin(gap);
        return counted > 0 && counted < longestLaunch;
    }
};

/// The stretches that their launches held up, added together.
struct HeldUp {
    ProgramCure cure;
    std::uint64_t launches = 0;
    Nanoseconds idle = 0, running = 0;
    Interval longest;

    void judge(const Stretch& stretch, const Activity& activity, Coverage& busy) {
        if (stretch.launches < shortestStretch) {
            return;
        }
        const Nanoseconds duration = activity.countedWithin(stretch.time);
        const Nanoseconds working = busy.within(stretch.time);
        if (duration <= 0 || working >= busyEnough * duration) {
            return;
        }
        launches += stretch.launches;
        running += working;
        idle += duration - working;
        longest = std::ranges::max(longest, stretch.time, {}, &Interval::duration);
        cure.takeOutHostTime(stretch.calls);
    }
};

HeldUp findHeldUp(const Activity& activity) {
    HeldUp heldUp{.cure = ProgramCure(activity, ProgramCure::Plain)};
    Coverage busy(timeOf(activity.work()));
    EventStream waits = activity.calls(&Series::blocksHost).inOrder();
    const auto hasWaitedWithin = [&](Interval time) {
        while (!waits.empty() && waits.front().start < time.start) {
            waits.pop();
        }
        return !waits.empty() && waits.front().end <= time.end;
    };
    Stretch stretch{.time = {allTime.start, allTime.start}};
    for (const Event& kernel : activity.kernels().inOrder()) {
        if (kernel.graphNode() || activity.trace.seriesOf(kernel).isWholeGraph()) {
            continue;
        }
        const Nanoseconds called = kernel.call() ? kernel.callTime.end : kernel.start;
        if (stretch.isContinuedBy(kernel, activity) &&
            !hasWaitedWithin({stretch.calls.end, called})) {
            stretch.time.end = std::max(stretch.time.end, kernel.end);
            stretch.calls.end = std::max(stretch.calls.end, called);
            ++stretch.launches;
        } else {
            heldUp.judge(stretch, activity, busy);
            stretch = {.time = {kernel.end, kernel.end}, .calls = {called, called}};
        }
    }
    heldUp.judge(stretch, activity, busy);
    return heldUp;
}

/// They are those of one stretch. A model's launches are spread over all its lines, of which none
/// is then to blame.
void nameLaunchingLines(const Activity& activity, Interval stretch, Finding& finding) {
    constexpr double leastShareToBlame = 0.25;
    HostPlaces lines(activity.trace);
    for (const Event& kernel : activity.kernels().inOrder(stretch)) {
        lines.add(kernel, 1);
    }
    if (lines.shareOfHeaviest() >= leastShareToBlame) {
        lines.attachTo(finding, "launches in the longest such stretch");
    }
}

} // namespace

Findings findLaunchBound(const Activity& activity) {
    if (!matters(activity.idle, Share::Twentieth, activity)) {
        return {};
    }
    auto [cure, launches, idle, running, longest] = findHeldUp(activity);
    if (launches == 0 || !matters(idle, Share::Twentieth, activity)) {
        return {};
    }
    Finding finding{
        .title = fmt::format("{} short kernels wait for their launches", formatCount(launches)),
        .explanation = "These kernels end before the host has launched the next, so launching sets "
                       "the pace. Tracing adds a little to each launch, which the gain "
                       "leaves out.",
        .arithmetic =
            fmt::format("On average each ran for {}, and the GPU then waited {}.",
                        formatTime(ratio(running, launches)), formatTime(ratio(idle, launches))),
        .advice =
            usesPyTorch(activity.trace)
                ? "Launch fewer kernels. torch.compile(model, mode=\"reduce-overhead\") fuses "
                  "them and replays a CUDA graph, and an optimiser with fused=True updates "
                  "all parameters in a few launches."
                : "Capture the sequence in a CUDA graph (cudaStreamBeginCapture) and replay "
                  "it with one call, or fuse the kernels.",
        .interval = longest,
        .values = {{"launches", launches}, {"idle_ns", idle}},
        .programCure = finished(std::move(cure)),
        .paperChange = "with each of these stretches launched at once",
    };
    nameLaunchingLines(activity, longest, finding);
    return {finding};
}

} // namespace wg
