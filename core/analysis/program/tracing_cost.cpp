// How much longer the tracing made the run. It is never a problem, since it is not the program's.
#include "core/session/tracing_cost.h"
#include "core/analysis/rules.h"
#include "core/analysis/tracing_share.h"
#include "core/session/host_trace.h"
#include "core/timeline/paper_run.h"
#include "core/timeline/tracing_time.h"

namespace wg {
namespace {

/// The idle time that the rules are not shown (JudgedGpu::programsPart()).
struct HiddenIdle {
    Nanoseconds all = 0;
    Nanoseconds forGraphs = 0;
};

HiddenIdle hiddenIdleOf(const Activity& activity) {
    HiddenIdle idle;
    const Interval span = activity.use.span;
    const std::vector<Interval> saving = activity.savingPauses();
    Union covered;
    for (const Event& cost : tracingCostsOf(activity).inOrder(span)) {
        const Interval time =
            covered.add({std::max(cost.start, span.start), std::min(cost.end, span.end)});
        const Nanoseconds hidden =
            std::max<Nanoseconds>(0, activity.use.uncountedWithin(time) - overlap(saving, time));
        idle.all += hidden;
        if (activity.trace.seriesOf(cost).isDerived()) {
            idle.forGraphs += hidden;
        }
    }
    return idle;
}

std::string describeEstimate(const HiddenIdle& hidden, Nanoseconds ofAStack) {
    std::string text = fmt::format(
        "This is an estimate: the run was replayed on paper without {} of each call that starts "
        "work.",
        formatTime(tracing_cost::ofACall));
    if (ofAStack > 0) {
        text += fmt::format(" Its stack is taken to cost {} more.", formatTime(ofAStack));
    }
    if (hidden.all > hidden.forGraphs) {
        text += " The time that CUPTI reports as its own was taken out too.";
    }
    if (hidden.forGraphs > 0) {
        text += fmt::format(" A graph's launch call is taken to last {} without tracing.",
                            formatTime(tracing_cost::untracedGraphLaunch));
    }
    return text + " The findings and their gains leave that time out.";
}

} // namespace

Findings findTracingCost(const Activity& activity) {
    const HiddenIdle hidden = hiddenIdleOf(activity);
    const double scale = ratio(activity.duration, activity.countedWithin(paperSpanOf(activity)));
    const Nanoseconds ofBranches = delayOfBranches(activity);
    const Nanoseconds ofGraphs = hidden.forGraphs + ofBranches;
    const double cost = static_cast<double>(hidden.all + ofBranches) +
                        scale * static_cast<double>(PaperRun(activity).tracingDelay());
    const auto recorded = static_cast<double>(activity.duration + hidden.all);
    constexpr double leastShareWorthSaying = 0.001;
    if (cost <= leastShareWorthSaying * recorded) {
        return {};
    }
    Finding finding{
        .title = fmt::format("Tracing takes an estimated {} of the time",
                             formatPercent(cost / recorded)),
        .explanation =
            describeEstimate(hidden, tracing_cost::ofAStack(hostTraceOf(activity.trace))),
        .arithmetic = fmt::format("{} of the recorded {}.", formatTime(cost), formatTime(recorded)),
        .interval = activity.use.span,
        .values = {{"tracing_ns", cost}, {"graphs_ns", ofGraphs}, {"recorded_ns", recorded}}};
    if (hidden.forGraphs > 0) {
        finding.arithmetic += fmt::format(" For {} of it, the GPU waits for the launch of a graph.",
                                          formatTime(hidden.forGraphs));
    }
    if (ofBranches > 0) {
        finding.arithmetic +=
            fmt::format(" Parallel branches of graphs start {} late, which counts as busy time.",
                        formatTime(ofBranches));
    }
    if (tracesGraphNodes(activity.trace) &&
        static_cast<double>(ofGraphs) >= distortingShare * recorded) {
        finding.advice =
            "To see the program nearer its own pace, record it with --graphs whole, which "
            "times each launch of a graph as one.";
        finding.adviceInWindow =
            "To see the program nearer its own pace, record it again with \"Time "
            "each graph launch as one\", under What to Record.";
        finding.snippet = "--graphs whole";
    }
    return {finding};
}

} // namespace wg
