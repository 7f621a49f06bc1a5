#include "core/timeline/operators.h"

#include "core/timeline/host_lines.h"
#include "core/timeline/range_tree.h"

#include <algorithm>
#include <set>

namespace wg {
namespace {

/// An imported PyTorch trace says which of its ranges are operators. In NVTX, only names tell.
std::set<std::string_view> namesOfOperators(const Trace& trace) {
    std::set<std::string_view> names;
    for (const Series& series : trace.series) {
        const bool isOperator = series.symbol == "Operators" || series.name.starts_with("aten::");
        if (series.kind == EventKind::Range && isOperator) {
            names.insert(series.name);
        }
    }
    return names;
}

/// For a recording with the host's stacks, whose operators are no ranges.
std::vector<OperatorTotals> totalsByOrigin(const Trace& trace, Interval within,
                                           const std::stop_token& stop) {
    const HostTrace& host = hostTraceOf(trace);
    if (host.operators.size() <= 1) {
        return {};
    }
    std::map<std::string_view, HostCosts> byName;
    for (const auto& [origin, costs] : costsByOrigin(trace, within, stop)) {
        std::set<std::string_view> namesAround;
        for (HostOperatorId id = origin.called; id != 0; id = host.operators[id].caller) {
            namesAround.insert(host.operators[id].name);
        }
        for (const std::string_view name : namesAround) {
            byName[name].include(costs);
        }
    }
    std::vector<OperatorTotals> totals;
    for (const auto& [name, costs] : byName) {
        totals.push_back({.name = std::string(name),
                          .launches = costs.launches,
                          .onGpu = costs.onGpu,
                          .waiting = costs.waiting});
    }
    std::ranges::stable_sort(totals, std::greater{}, &OperatorTotals::onGpu);
    return totals;
}

} // namespace

std::vector<OperatorTotals> totalsByOperator(const Trace& trace, Interval within,
                                             const std::stop_token& stop) {
    const std::set<std::string_view> operators = namesOfOperators(trace);
    if (operators.empty()) {
        return totalsByOrigin(trace, within, stop);
    }
    const RangeTrees trees = buildRangeTrees(trace, {.time = within}, stop);
    const RangeTree& tree = trees.topDown;
    std::vector<OperatorTotals> totals(trees.names.size());
    for (std::uint32_t place = 1; place < tree.size(); ++place) {
        const RangeNode& node = tree[place];
        totals[node.name].name = trees.names[node.name];
        totals[node.name].calls += node.figures.count;
        std::set<std::uint32_t> namesAround; // an operator inside itself counts once
        for (std::uint32_t around = place; around != 0; around = tree[around].parent) {
            namesAround.insert(tree[around].name);
        }
        for (const std::uint32_t name : namesAround) {
            totals[name].launches += node.ownLaunches;
            totals[name].onGpu += node.figures.gpuSelf;
            totals[name].waiting += node.ownWaiting;
        }
    }
    std::erase_if(totals, [&](const OperatorTotals& each) {
        return !operators.contains(each.name) || each.onGpu + each.waiting == 0;
    });
    std::ranges::stable_sort(totals, std::greater{}, &OperatorTotals::onGpu);
    return totals;
}

} // namespace wg
