#include "core/report/tables.h"

#include "core/base/text.h"
#include "core/memory/lane_map.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace wg {
namespace {

Cell optionalText(const std::string& text) {
    return when(!text.empty(), textCell(text));
}

Table totalsTable(std::string key, const char* title, const std::vector<NamedTotal>& totals,
                  bool withBytes) {
    Table table{std::move(key),
                {{"total_ns", "Time"}, {"count", "Count"}, {"average_ns", "Average"}}};
    if (withBytes) {
        table.columns.insert(table.columns.end(),
                             {{"bytes", "Size"}, {"bytes_per_second", "Rate"}});
    }
    table.columns.push_back({"name", title});
    for (const auto& sum : totals) {
        Row& row = table.rows.emplace_back(
            Row{timeCell(sum.total), countCell(sum.count), timeCell(ratio(sum.total, sum.count))});
        const double rate = ratio(sum.bytes * 1e9, sum.total);
        if (withBytes) {
            append(row, {{sum.bytes, formatBytes(sum.bytes)}, {rate, formatRate(rate)}});
        }
        row.push_back(textCell(sum.name));
    }
    return table;
}

Cell perAccessCell(const Traffic& traffic) {
    return when(traffic.accesses > 0,
                {ratio(traffic.transactions, traffic.accesses), describePerAccess(traffic)});
}

const std::vector<Column> figureColumns{{"samples", "Samples"},
                                        {"instructions", "Executed"},
                                        {"active_threads", "Threads"},
                                        {"shared_transactions_per_access", "Shared/access"},
                                        {"global_sectors_per_access", "Sectors/access"},
                                        {"shared_accesses"},
                                        {"shared_wavefronts"},
                                        {"shared_wavefronts_ideal"},
                                        {"global_accesses"},
                                        {"global_sectors"},
                                        {"global_sectors_ideal"},
                                        {"global_bytes_asked"},
                                        {"global_bytes_moved"}};

Row figureCells(const LaunchFacts& launch, const Figures& f) {
    const bool counted = launch.profile.has(Measurement::Instructions),
               traced = counted || launch.profile.has(Measurement::Addresses);
    Row row{when(launch.profile.has(Measurement::Samples),
                 {static_cast<std::int64_t>(f.samples),
                  f.samples > 0 ? formatPercent(ratio(f.samples, launch.total.samples)) : ""}),
            when(counted, countCell(f.executions)),
            when(f.executions > 0, numberCell(ratio(f.threads, f.executions))),
            perAccessCell(f.shared), perAccessCell(f.global)};
    for (const auto value : {f.shared.accesses, f.shared.transactions, f.shared.ideal,
                             f.global.accesses, f.global.transactions, f.global.ideal,
                             f.globalBytesAsked, f.global.transactions * sectorBytes}) {
        row.push_back(when(traced, countCell(value)));
    }
    return row;
}

Row patternCells(const Figures& figures) {
    const auto split = splitEfficiency(figures.sharedDetail);
    Row row;
    for (const double share :
         {split.useful, split.conflicts, split.broadcast, split.narrow, split.idle}) {
        row.push_back(when(figures.sharedDetail.accesses > 0, percentCell(share)));
    }
    for (const auto count : figures.globalDetail.lines) {
        row.push_back(when(figures.globalDetail.accesses > 0, countCell(count)));
    }
    return row;
}

} // namespace

std::string describePerAccess(const Traffic& traffic) {
    if (traffic.accesses == 0) {
        return "";
    }
    const auto actual = formatNumber(ratio(traffic.transactions, traffic.accesses)),
               ideal = formatNumber(ratio(traffic.ideal, traffic.accesses));
    return actual == ideal ? actual : fmt::format("{} (ideal {})", actual, ideal);
}

std::string describeShape(const LaunchShape& shape) {
    return fmt::format("{} {} of {} threads", formatDim(shape.grid),
                       shape.grid.count() == 1 ? "block" : "blocks", formatDim(shape.block));
}

Table kernelTable(const std::vector<KernelSummary>& kernels) {
    Table table{"kernels",
                {{"name", "Kernel"},
                 {"share_percent", "Share"},
                 {"total_ns", "Time"},
                 {"launches", "Launches"},
                 {"average_ns", "Average"},
                 {"min_ns", "Min"},
                 {"max_ns", "Max"},
                 {"median_of_runs_ns", "Median of runs"},
                 {"spread_of_runs_ns", "Spread"},
                 {"grid", "Grid"},
                 {"block", "Block"},
                 {"registers", "Registers"},
                 {"launch"}}};
    for (const auto& k : kernels) {
        const Spread runs = spreadOf(k.runTotals);
        table.rows.push_back({kernelCell(k.name), percentCell(k.share), timeCell(k.total),
                              countCell(k.launches), timeCell(ratio(k.total, k.launches)),
                              timeCell(k.shortest), timeCell(k.longest),
                              when(runs.count > 1, timeCell(runs.median)),
                              when(runs.count > 1, timeCell(runs.width())),
                              textCell(formatDim(k.shape.grid)), textCell(formatDim(k.shape.block)),
                              countCell(k.shape.registers), idCell(k.representative)});
    }
    return table;
}

Table copyTable(const Trace& trace) {
    return totalsTable(
        "copies", "Copy",
        totalsByName(trace, {EventKind::Copy, EventKind::Memset, EventKind::Migration}), true);
}
Table callTable(const Trace& trace) {
    return totalsTable("api_calls", "API call",
                       totalsByName(trace, {EventKind::RuntimeCall, EventKind::DriverCall}), false);
}
Table rangeTable(const Trace& trace) {
    const auto onHost = totalsByName(trace, {EventKind::Range});
    std::map<std::string, Nanoseconds> onGpu;
    for (const auto& sum : totalsByName(trace, {EventKind::GpuRange})) {
        onGpu[sum.name] = sum.total;
    }
    Table table = totalsTable("ranges", "NVTX range", onHost, false);
    table.columns.insert(table.columns.end() - 1, {"gpu_ns", "On the GPU"});
    for (std::size_t i = 0; i < onHost.size(); ++i) {
        table.rows[i].insert(table.rows[i].end() - 1, onGpu.contains(onHost[i].name)
                                                          ? timeCell(onGpu[onHost[i].name])
                                                          : Cell{});
    }
    return table;
}

Table findingTable(std::string key, const Findings& findings) {
    Table table{std::move(key),
                {{"rule"},
                 {"severity"},
                 {"launch"},
                 {"kernel"},
                 {"file"},
                 {"line"},
                 {"title"},
                 {"explanation"},
                 {"arithmetic"},
                 {"advice"},
                 {"snippet"},
                 {"saved_ns"},
                 {"estimate"},
                 {"cause_file"},
                 {"cause_line"},
                 {"start_ns"},
                 {"end_ns"}}};
    for (const auto& f : findings) {
        const CodeLink code = f.code.value_or(CodeLink{}), cause = f.cause.value_or(CodeLink{});
        const Interval interval = f.interval.value_or(Interval{});
        table.rows.push_back(
            {textCell(f.rule), textCell(f.severity == Severity::Problem ? "problem" : "note"),
             idCell(f.launch), kernelCell(f.kernel), optionalText(code.file), idCell(code.line),
             textCell(f.title), textCell(f.explanation), optionalText(f.arithmetic),
             optionalText(f.advice), optionalText(f.snippet),
             when(f.savedTime > 0, timeCell(f.savedTime)), optionalText(f.estimate),
             optionalText(cause.file), idCell(cause.line),
             when(f.interval.has_value(), timeCell(interval.start)),
             when(f.interval.has_value(), timeCell(interval.end))});
    }
    return table;
}

Table launchTable(const Launches& launches) {
    Table table{"launches",
                {{"id"},
                 {"name"},
                 {"start_ns"},
                 {"duration_ns"},
                 {"grid"},
                 {"block"},
                 {"registers"},
                 {"static_shared_bytes"},
                 {"dynamic_shared_bytes"}}};
    for (const Measurement measurement : launchMeasurements) {
        table.columns.push_back({fmt::format("{}_pass", nameOf(measurement))});
    }
    for (const auto* launch : launches) {
        const LaunchShape& shape = launch->series.shape;
        Row& row = table.rows.emplace_back(
            Row{idCell(launch->id), kernelCell(launch->series.name), timeCell(launch->event.start),
                timeCell(launch->duration()), textCell(formatDim(shape.grid)),
                textCell(formatDim(shape.block)), countCell(shape.registers),
                countCell(shape.staticShared), countCell(shape.dynamicShared)});
        constexpr std::array matches{"matched", "uncertain", "missing"};
        for (const Measurement measurement : launchMeasurements) {
            row.push_back(launch->profile.outcomes.contains(measurement)
                              ? textCell(matches.at(static_cast<std::size_t>(
                                    launch->profile.outcomes.at(measurement).match)))
                              : Cell{});
        }
    }
    return table;
}

Table metricTable(const Launches& launches, const std::vector<Metric>& metrics) {
    Table table{"metrics",
                {{"launch"},
                 {"kernel"},
                 {"name", "Metric"},
                 {"value", "Value"},
                 {"unit"},
                 {"derived"},
                 {"definition", "Definition"},
                 {"formula", "Formula"}}};
    for (const auto* launch : launches) {
        for (const auto& metric : metrics) {
            const auto value = metric.valueFor(*launch);
            const bool collected =
                std::ranges::any_of(metric.measurements, [&](Measurement measurement) {
                    return launch->profile.has(measurement);
                });
            const Cell cell =
                !value
                    ? Cell{{},
                           collected ? "none"
                                     : fmt::format("needs {}", nameOf(metric.measurements.front()))}
                : metric.unit == Metric::Count ? countCell(std::llround(*value))
                                               : Cell{*value, metric.format(*value)};
            table.rows.push_back({idCell(launch->id),
                                  kernelCell(launch->series.name),
                                  {metric.name, metric.name + (metric.derived ? " (derived)" : "")},
                                  cell,
                                  textCell(std::string(metric.unitName())),
                                  countCell(metric.derived ? 1 : 0),
                                  textCell(metric.definition),
                                  textCell(metric.formula)});
        }
    }
    return table;
}

Table sourceTable(const Launches& launches) {
    Table table{"source_lines", {{"launch"}, {"kernel"}, {"file"}, {"line", "Line"}}};
    table.columns.insert(table.columns.end(), figureColumns.begin(), figureColumns.end());
    table.columns.insert(table.columns.end(), {{"shared_useful_percent"},
                                               {"shared_conflicts_percent"},
                                               {"shared_broadcast_percent"},
                                               {"shared_narrow_percent"},
                                               {"shared_idle_percent"},
                                               {"global_transactions_32"},
                                               {"global_transactions_64"},
                                               {"global_transactions_96"},
                                               {"global_transactions_128"},
                                               {"text", "Source"}});
    std::map<std::string_view, std::vector<std::string_view>> texts;
    for (const auto* launch : launches) {
        for (const auto& line : launch->lines) {
            if (!line.location) {
                continue;
            }
            const auto [text, isNew] = texts.try_emplace(line.location->file);
            if (const auto file = launch->session.sources.find(line.location->file);
                isNew && file != launch->session.sources.end() && file->second.text) {
                text->second = splitLines(*file->second.text);
            }
            const int number = line.location->line;
            Row& row =
                table.rows.emplace_back(Row{idCell(launch->id), kernelCell(launch->series.name),
                                            textCell(line.location->file), idCell(number)});
            append(row, figureCells(*launch, line.figures));
            append(row, patternCells(line.figures));
            row.push_back(number >= 1 && number <= std::ssize(text->second)
                              ? textCell(std::string(text->second[number - 1]))
                              : Cell{});
        }
    }
    return table;
}

Table instructionTable(const Launches& launches) {
    Table table{"instructions",
                {{"launch"},
                 {"function"},
                 {"offset", "Offset"},
                 {"file"},
                 {"line", "Line"},
                 {"inlined_at"}}};
    table.columns.insert(table.columns.end(), figureColumns.begin(), figureColumns.end());
    table.columns.insert(table.columns.end(), {{"cupti_shared_wavefronts"},
                                               {"cupti_global_sectors"},
                                               {"wavefronts_source"},
                                               {"sass", "SASS"}});
    for (const auto* launch : launches) {
        for (const auto& row : launch->profile.rows) {
            Figures figures;
            figures.add(launch->profile, row);
            const auto chain = row.function->callChain(*row.instruction);
            std::vector<std::string> callSites;
            for (std::size_t i = 1; i < chain.size(); ++i) {
                callSites.push_back(describe(*chain[i]));
            }
            const Location location = chain.empty() ? Location{} : *chain.front();
            Row& cells = table.rows.emplace_back(
                Row{idCell(launch->id),
                    textCell(row.function->symbol),
                    {std::int64_t{row.instruction->offset},
                     fmt::format("{:04x}", row.instruction->offset)},
                    optionalText(location.file),
                    when(!chain.empty(), {std::int64_t{location.line}, describe(location)}),
                    optionalText(join(callSites, ", "))});
            append(cells, figureCells(*launch, figures));
            const bool counted = launch->profile.has(Measurement::Instructions);
            const auto source = launch->profile.trafficSource(row, Space::Shared);
            append(cells, {when(counted, countCell(row.counts.sharedWavefronts)),
                           when(counted, countCell(row.counts.globalSectors)),
                           source ? textCell(std::string(nameOf(*source))) : Cell{},
                           optionalText(row.instruction->text)});
        }
    }
    return table;
}

} // namespace wg
