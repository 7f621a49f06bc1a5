// The share of the time in which a kernel was running.
#include "core/analysis/rules.h"

namespace wg {

Findings findGpuUtilisation(const Activity& activity) {
    const double span = activity.duration, computing = activity.computing, busy = activity.busy;
    const bool low = span >= 1e6 && computing < span / 2;
    return {{.severity = low ? Severity::Problem : Severity::Note,
             .title = fmt::format("Kernels run for {} of the time",
                                  formatPercent(ratio(computing, span))),
             .explanation = low ? "For most of the time the GPU computes nothing, so faster "
                                  "kernels alone would change little."
                                : "The time is counted from the GPU's first piece of work to its "
                                  "last, which leaves out the "
                                  "program's start-up.",
             .arithmetic = fmt::format("{} with a kernel running / {}.", formatTime(computing),
                                       formatTime(span)),
             .advice = low ? "Start with the findings on idle gaps, copies and launch overhead, "
                             "which hold the savings."
                           : "",
             .interval = activity.span,
             .charts = {{Chart::Bars,
                         "The GPU's time",
                         Chart::Time,
                         {{"Kernels", computing},
                          {"Only copies", busy - computing},
                          {"Idle", span - busy, 0, low}}}},
             .values = {{"compute_percent", 100 * ratio(computing, span)}}}};
}

} // namespace wg
