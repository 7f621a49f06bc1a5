#include "core/analysis/kernel_summary.h"

#include "core/base/text.h"

#include <algorithm>

namespace wg {
namespace {

/// The slowest of the launches that it is offered; of several as slow, the first.
struct Slowest {
    LaunchId id = 0;
    Nanoseconds duration = -1;

    void offer(LaunchId launch, Nanoseconds itsDuration) {
        if (itsDuration > duration || (itsDuration == duration && launch < id)) {
            id = launch;
            duration = itsDuration;
        }
    }
};

/// The series with one name.
struct Kernel {
    Totals totals;
    const Series* heaviest = nullptr;
    Slowest slowest, slowestAnalysed;

    void include(const Series& series) {
        if (!heaviest || series.total >= heaviest->total) {
            heaviest = &series;
        }
        if (series.count > 0) {
            totals.include(series.totals());
            slowest.offer(series.slowest, series.longest);
        }
    }
};

void addRuns(KernelSummary& kernel, const std::vector<RunTimes>& repeats) {
    kernel.runTotals.push_back(static_cast<double>(kernel.total));
    for (const auto& run : repeats) {
        const auto found = run.find(kernel.name);
        const KernelTime time = found == run.end() ? KernelTime{} : found->second;
        kernel.runTotals.push_back(static_cast<double>(time.total));
        kernel.launchCountVaries = kernel.launchCountVaries || time.launches != kernel.launches;
    }
}

} // namespace

Spread spreadOf(std::vector<double> values) {
    if (values.empty()) {
        return {};
    }
    std::ranges::sort(values);
    const auto count = values.size(), trimmed = count / 10;
    return {(values[(count - 1) / 2] + values[count / 2]) / 2, values[trimmed],
            values[count - 1 - trimmed], count};
}

std::vector<KernelSummary> summarizeKernels(const Session& session) {
    std::map<std::string_view, Kernel> byName;
    double allTime = 0;
    for (const auto& series : session.trace.series) {
        if (series.kind == EventKind::Kernel) {
            byName[series.name].include(series);
            allTime += static_cast<double>(series.total);
        }
    }
    for (const auto& [id, profile] : session.profiles) {
        const Event launch = session.trace.launch(id);
        byName[session.trace.seriesOf(launch).name].slowestAnalysed.offer(id, launch.duration());
    }

    std::vector<KernelSummary> kernels;
    for (const auto& [name, kernel] : byName) {
        const bool wasAnalysed = kernel.slowestAnalysed.id != 0;
        KernelSummary summary{.name = std::string(name),
                              .launches = kernel.totals.count,
                              .total = kernel.totals.total,
                              .shortest = kernel.totals.shortest,
                              .longest = kernel.totals.longest,
                              .share = ratio(kernel.totals.total, allTime),
                              .shape = kernel.heaviest->shape,
                              .representative =
                                  wasAnalysed ? kernel.slowestAnalysed.id : kernel.slowest.id};
        addRuns(summary, session.repeats);
        kernels.push_back(std::move(summary));
    }
    std::ranges::stable_sort(kernels, std::greater{}, &KernelSummary::total);
    return kernels;
}

std::vector<NamedTotal> totalsByName(const Trace& trace, std::initializer_list<EventKind> kinds) {
    std::map<std::string_view, NamedTotal> byName;
    for (const auto& series : trace.series) {
        if (std::ranges::count(kinds, series.kind) == 0) {
            continue;
        }
        NamedTotal& sum = byName[series.name];
        sum.name = series.name;
        sum.count += series.count;
        sum.total += series.total;
        sum.bytes += series.bytes();
    }
    std::vector<NamedTotal> totals;
    for (auto& [name, sum] : byName) {
        totals.push_back(std::move(sum));
    }
    std::ranges::stable_sort(totals, std::greater{}, &NamedTotal::total);
    return totals;
}

} // namespace wg
