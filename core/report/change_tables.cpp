#include "core/report/change_tables.h"

#include "core/base/text.h"

#include <fmt/format.h>

#include <cmath>

namespace wg {
namespace {

std::string arrow(const std::string& before, const std::string& after) {
    return before == after
               ? after
               : fmt::format("{} → {}", before.empty() ? "–" : before, after.empty() ? "–" : after);
}

Cell changeCell(double before, double after) {
    if (before == 0) {
        return {};
    }
    const double change = after / before - 1;
    if (std::abs(change) < 0.0005) {
        return {100 * change, "0.0%"};
    }
    return {100 * change, change >= 2 ? formatNumber(after / before) + "×"
                                      : fmt::format("{:+.1f}%", 100 * change)};
}

Cell spreadCell(const Spread& spread) {
    return when(
        spread.count > 0,
        {std::int64_t{std::llround(spread.median)},
         formatTime(spread.median) +
             (spread.count > 1 ? " ±" + formatPercent(ratio(spread.width() / 2, spread.median))
                               : "")});
}

} // namespace

Table changeTable(const Comparison& comparison) {
    Table table{"kernels",
                {{"name", "Kernel"},
                 {"before_ns", "Before"},
                 {"after_ns", "After"},
                 {"change_percent", "Change"},
                 {"verdict", "Verdict"},
                 {"noise_measured"},
                 {"before_spread_ns"},
                 {"after_spread_ns"}}};
    constexpr std::array verdicts{"faster", "slower", "within noise", "added", "removed"};
    for (const auto& k : comparison.kernels) {
        table.rows.push_back({kernelCell(k.name),
                              spreadCell(k.before),
                              spreadCell(k.after),
                              when(k.after.count > 0, changeCell(k.before.median, k.after.median)),
                              {verdicts.at(k.verdict), k.describeVerdict()},
                              countCell(k.noiseMeasured ? 1 : 0),
                              when(k.before.count > 1, timeCell(k.before.width())),
                              when(k.after.count > 1, timeCell(k.after.width()))});
    }
    return table;
}

Table metricChangeTable(const KernelChange& change) {
    Table table{"metrics",
                {{"name", "Metric"},
                 {"before", "Before"},
                 {"after", "After"},
                 {"change_percent", "Change"}}};
    for (const auto& [metric, before, after] : change.metrics) {
        table.rows.push_back({textCell(metric->name),
                              {before, metric->format(before)},
                              {after, metric->format(after)},
                              changeCell(before, after)});
    }
    return table;
}

Table lineChangeTable(const KernelChange& change) {
    Table table{"lines",
                {{"file"},
                 {"line_before"},
                 {"line_after", "Line"},
                 {"status", "Status"},
                 {"samples_before"},
                 {"samples_after", "Samples"},
                 {"instructions_before"},
                 {"instructions_after", "Executed"},
                 {"shared_transactions_per_access_before"},
                 {"shared_transactions_per_access_after", "Shared/access"},
                 {"global_sectors_per_access_before"},
                 {"global_sectors_per_access_after", "Sectors/access"},
                 {"text", "Source"}}};
    for (const auto& line : change.lines) {
        Row& row = table.rows.emplace_back(Row{textCell(line.file)});
        const auto addPair = [&](Cell before, Cell after) {
            after.text = arrow(before.text, after.text);
            append(row, {std::move(before), std::move(after)});
        };
        const auto count = [](std::uint64_t value) { return when(value > 0, countCell(value)); };
        const auto perAccess = [](const Traffic& traffic) {
            return when(traffic.accesses > 0,
                        numberCell(ratio(traffic.transactions, traffic.accesses)));
        };
        addPair(idCell(line.lineBefore), idCell(line.lineAfter));
        const char* status = line.lineBefore == 0  ? "added"
                             : line.lineAfter == 0 ? "removed"
                             : line.edited         ? "edited"
                                                   : "same";
        row.push_back({status, status == std::string_view("same") ? "" : status});
        addPair(count(line.before.samples), count(line.after.samples));
        addPair(count(line.before.executions), count(line.after.executions));
        addPair(perAccess(line.before.shared), perAccess(line.after.shared));
        addPair(perAccess(line.before.global), perAccess(line.after.global));
        row.push_back(textCell(line.text));
    }
    return table;
}

} // namespace wg
