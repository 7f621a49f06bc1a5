#include "core/record/measure/whole_graphs.h"

#include "core/base/error.h"
#include "core/base/text.h"

namespace wg {

std::optional<std::string> explainUnseenKernels(const Trace& trace) {
    Totals graphs, all;
    for (const Series& series : trace.series) {
        if (series.kind == EventKind::Kernel) {
            all.include(series.totals());
        }
        if (series.isWholeGraph()) {
            graphs.include(series.totals());
        }
    }
    if (graphs.count == 0) {
        return std::nullopt;
    }
    return fmt::format("With --graphs whole, only kernels that were launched outside graphs are "
                       "analysed. The graphs have {} of the kernel time: to look into them, record "
                       "with --graphs nodes.",
                       formatPercent(ratio(graphs.total, all.total)));
}

void checkIsNoWholeGraph(const Trace& trace, LaunchId launch) {
    const Series& series = trace.seriesOf(trace.launch(launch));
    if (series.isWholeGraph()) {
        fail("Launch {} is all of {}, which was timed as one. To look into its kernels, record "
             "with --graphs nodes.",
             launch, series.name);
    }
}

} // namespace wg
