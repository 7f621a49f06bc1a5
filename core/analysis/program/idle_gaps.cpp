// Long stretches in which the GPU had nothing to do, and what the host did in them.
#include "core/analysis/rules.h"

namespace wg {
namespace {

constexpr Nanoseconds longGap = 100'000;
constexpr const char* ownCode = "The program's own code";

/// Time within the gaps by API call. Calls inside other calls, or beside them on other threads,
/// count once.
std::map<std::string, double> hostTimeIn(const Activity& activity,
                                         const std::vector<Interval>& gaps) {
    std::map<std::string, double> times{{ownCode, totalTime(gaps)}};
    Nanoseconds reached = INT64_MIN;
    for (const auto* call : activity.calls) {
        if (call->end <= reached) {
            continue;
        }
        if (const double inside = overlap(gaps, {std::max(call->start, reached), call->end});
            inside > 0) {
            times[activity.trace->seriesOf(*call).name] += inside;
            times[ownCode] -= inside;
        }
        reached = call->end;
    }
    return times;
}

/// The shortest NVTX range that covers most of the gap.
const Event* rangeAround(const Activity& activity, Interval gap) {
    const Event* best = nullptr;
    for (const auto* range : activity.ranges) {
        if (2 * overlap({gap}, {range->start, range->end}) > gap.duration() &&
            (!best || range->duration() < best->duration())) {
            best = range;
        }
    }
    return best;
}

std::string adviceFor(std::string_view cause) {
    for (const char* word : {"Malloc", "Alloc", "Free"}) {
        if (cause.find(word) != std::string_view::npos) {
            return "Allocate once and reuse the memory, or use cudaMallocAsync, which keeps a "
                   "pool.";
        }
    }
    if (cause.find("Launch") != std::string_view::npos ||
        cause.find("Library") != std::string_view::npos ||
        cause.find("Module") != std::string_view::npos) {
        return "A kernel is loaded at its first launch. If that matters, warm up first, or set "
               "CUDA_MODULE_LOADING=EAGER.";
    }
    return "Queue the next work before the host turns to other things: launch first, and "
           "synchronise as late as "
           "possible. NVTX ranges around host code show which part it is.";
}

} // namespace

Findings findIdleGaps(const Activity& activity) {
    const auto gaps = activity.gaps(longGap);
    const Nanoseconds idle = totalTime(gaps);
    if (gaps.empty() || idle < activity.duration / 10) {
        return {};
    }
    const Interval longest = std::ranges::max(gaps, {}, &Interval::duration);
    const Chart chart =
        chartOfLargest("What the host did in the gaps", Chart::Time, hostTimeIn(activity, gaps), 6);
    const ChartPoint& cause = chart.points.front();
    const Event* range = rangeAround(activity, longest);
    return {
        {.severity = Severity::Problem,
         .title = fmt::format("The GPU waits for the host in {}", counted(gaps.size(), "long gap")),
         .explanation =
             fmt::format("The host spent {} of that time in {}. The longest gap is {}{}.",
                         formatPercent(ratio(cause.y, idle)),
                         cause.label == ownCode ? "the program's own code" : cause.label,
                         formatTime(longest.duration()),
                         range ? fmt::format(", in the NVTX range \"{}\"",
                                             activity.trace->seriesOf(*range).name)
                               : ""),
         .arithmetic =
             fmt::format("Gaps of {} or more add up to {}, which is {} of {}.", formatTime(longGap),
                         formatTime(idle), formatPercent(ratio(idle, activity.duration)),
                         formatTime(activity.duration)),
         .advice = adviceFor(cause.label),
         .savedTime = static_cast<double>(std::min(idle, activity.busy)) / 2,
         .estimate = "Half of the idle time that the GPU's own work could hide.",
         .interval = longest,
         .charts = {chart},
         .values = {{"gaps", gaps.size()}, {"idle_ns", idle}}}};
}

} // namespace wg
