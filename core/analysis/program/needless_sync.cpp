// Waits after which the host only launches more work.
#include "core/analysis/rules.h"

namespace wg {

Findings findNeedlessSync(const Activity& activity) {
    constexpr Nanoseconds atOnce = 20'000; // too soon for the host to have used a result
    const Trace& trace = *activity.trace;
    std::map<std::uint32_t, const Event*> lastWait; // by thread
    std::vector<const Event*> needless;
    for (const auto* call : activity.calls) {
        const Series& series = trace.seriesOf(*call);
        if (series.name.ends_with("LastError") || series.name == "cuKernelGetName") {
            continue;
        }
        const Event* wait = std::exchange(lastWait[series.track],
                                          series.name.ends_with("Synchronize") ? call : nullptr);
        if (wait && series.name.find("Launch") != std::string::npos &&
            call->start - wait->end < atOnce) {
            needless.push_back(wait);
        }
    }
    if (needless.size() < 10) {
        return {};
    }
    const auto gaps = activity.gaps();
    Nanoseconds idle = 0;
    for (const auto* wait : needless) {
        if (const auto gap = std::ranges::lower_bound(gaps, wait->end, {}, &Interval::end);
            gap != gaps.end() && gap->start <= wait->end) {
            idle += std::min(gap->duration(), 2 * atOnce);
        }
    }
    if (idle < activity.duration / 50) {
        return {};
    }
    const std::string& name = trace.seriesOf(*needless.front()).name;
    return {{.severity = Severity::Problem,
             .title = fmt::format("{} waits are followed only by another launch",
                                  formatCount(needless.size())),
             .explanation = fmt::format(
                 "The host calls {} and then launches again at once, without copying or "
                 "using a result. Each time the GPU runs dry.",
                 name),
             .arithmetic = fmt::format("The GPU was idle for {} around them, {} each.",
                                       formatTime(idle), formatTime(ratio(idle, needless.size()))),
             .advice = "Remove these waits. Work on one stream runs in order without them, and "
                       "cudaStreamWaitEvent "
                       "orders two streams without the host.",
             .savedTime = static_cast<double>(idle) / 2,
             .estimate = "Half of the GPU's idle time around these waits.",
             .interval = Interval{needless.front()->start, needless[9]->end},
             .values = {{"waits", needless.size()}, {"idle_ns", idle}}}};
}

} // namespace wg
