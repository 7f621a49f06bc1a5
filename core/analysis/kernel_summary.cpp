#include "core/analysis/kernel_summary.h"

#include "core/base/text.h"

#include <algorithm>

namespace wg {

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
    const Trace& trace = session.trace;
    std::map<std::string_view, KernelSummary> byName;
    std::map<std::string_view, Nanoseconds> heaviestSeries;
    std::vector<KernelSummary*> ofSeries;
    double allTime = 0;
    for (const auto& series : trace.series) {
        ofSeries.push_back(series.kind == EventKind::Kernel ? &byName[series.name] : nullptr);
        if (!ofSeries.back()) {
            continue;
        }
        KernelSummary& kernel = *ofSeries.back();
        kernel.name = series.name;
        kernel.shortest =
            kernel.launches == 0 ? series.shortest : std::min(kernel.shortest, series.shortest);
        kernel.longest = std::max(kernel.longest, series.longest);
        kernel.launches += series.count;
        kernel.total += series.total;
        allTime += static_cast<double>(series.total);
        if (auto& heaviest = heaviestSeries[series.name]; series.total >= heaviest) {
            std::tie(heaviest, kernel.shape) = std::pair(series.total, series.shape);
        }
    }
    const auto merit = [&](LaunchId id) {
        return std::pair(session.profiles.contains(id), trace.launch(id).duration());
    };
    for (const auto& launch : trace.launches()) {
        if (KernelSummary* kernel = ofSeries[launch.series];
            kernel && (kernel->representative == 0 ||
                       merit(trace.idOf(launch)) > merit(kernel->representative))) {
            kernel->representative = trace.idOf(launch);
        }
    }

    std::vector<KernelSummary> kernels;
    for (auto& [name, kernel] : byName) {
        kernel.share = ratio(kernel.total, allTime);
        kernel.runTotals.push_back(static_cast<double>(kernel.total));
        for (const auto& run : session.repeats) {
            const auto found = run.find(kernel.name);
            const KernelTime time = found == run.end() ? KernelTime{} : found->second;
            kernel.runTotals.push_back(static_cast<double>(time.total));
            kernel.launchCountVaries = kernel.launchCountVaries || time.launches != kernel.launches;
        }
        kernels.push_back(std::move(kernel));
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
        sum = {series.name, sum.count + series.count, sum.total + series.total,
               isCall(series.kind) ? 0 : sum.bytes + series.valueSum};
    }
    std::vector<NamedTotal> totals;
    for (auto& [name, sum] : byName) {
        totals.push_back(std::move(sum));
    }
    std::ranges::stable_sort(totals, std::greater{}, &NamedTotal::total);
    return totals;
}

} // namespace wg
