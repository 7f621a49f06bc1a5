#include "core/analysis/tracing_share.h"

#include "core/base/text.h"
#include "core/timeline/tracing_time.h"

#include <fmt/format.h>

#include <cmath>

namespace wg {
namespace {

bool hasWholeGraphs(const Trace& trace) {
    return std::ranges::any_of(trace.series, &Series::isWholeGraph);
}

/// Whether the nodes of graphs cost enough to account for most of the idle time through tracing.
bool isCostOfNodes(const Trace& trace, const Analysis& analysis) {
    Nanoseconds ofNodes = 0;
    for (const Series& series : trace.series) {
        if (series.isTracingCost() && series.isDerived()) {
            ofNodes += series.total;
        }
    }
    return tracesGraphNodes(trace) && 2 * static_cast<double>(ofNodes) > analysis.time.tracing;
}

} // namespace

std::string describeDistortion(const Trace& trace, const Analysis& analysis) {
    const TimeSplit& time = analysis.time;
    if (time.tracing == 0 || time.tracing < distortingShare * time.span) {
        return "";
    }
    std::string text = fmt::format(
        "Tracing keeps the GPU idle for an estimated {}{}, which the findings leave out.",
        formatTime(time.tracing), time.of == TimeSplit::UsualStep ? " a step" : "");
    if (isCostOfNodes(trace, analysis)) {
        text += " Recording with --graphs whole avoids most of that.";
    }
    return text;
}

std::string describeWholeGraphs(const Trace& trace) {
    if (!hasWholeGraphs(trace)) {
        return "";
    }
    return "Each launch of a graph counts as one kernel, with the copies and gaps inside it. "
           "Recording with --graphs nodes shows those.";
}

std::vector<std::string> warnOfUnlikeTracing(const Session& before, const Analysis& old,
                                             const Session& after, const Analysis& now) {
    std::vector<std::string> warnings;
    if ((hasWholeGraphs(before.trace) && tracesGraphNodes(after.trace)) ||
        (tracesGraphNodes(before.trace) && hasWholeGraphs(after.trace))) {
        warnings.emplace_back("One side timed its graphs whole and the other node by node, so "
                              "their kernels do not match. Record both with the same --graphs.");
    }
    const double difference = std::abs(old.time.tracing - now.time.tracing);
    if (old.time.of == now.time.of && difference > 0 &&
        difference >= distortingShare * std::max(old.time.span, now.time.span)) {
        warnings.push_back(fmt::format(
            "Tracing keeps the GPU idle for an estimated {} before and {} after{}. That part of "
            "the change is not the program's.",
            formatTime(old.time.tracing), formatTime(now.time.tracing),
            old.time.of == TimeSplit::UsualStep ? ", in each step" : ""));
    }
    return warnings;
}

} // namespace wg
