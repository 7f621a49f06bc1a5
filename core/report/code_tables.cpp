// The tables that look inside a launch's code: its lines, call sites, PTX and instructions.
#include "core/analysis/call_sites.h"
#include "core/base/text.h"
#include "core/code/live_registers.h"
#include "core/memory/lane_map.h"
#include "core/report/tables.h"
#include "core/session/host_trace.h"

#include <fmt/format.h>

#include <algorithm>

namespace wg {
namespace {

Cell perAccessCell(const Traffic& traffic) {
    return when(traffic.accesses > 0,
                {ratio(traffic.transactions, traffic.accesses), describePerAccess(traffic)});
}

/// The count for programs, and its share of the launch's samples for people.
Cell samplesCell(const LaunchFacts& launch, std::uint64_t samples) {
    Cell cell{.value = static_cast<std::int64_t>(samples)};
    if (samples > 0) {
        cell.text = formatPercent(ratio(samples, launch.total.samples));
    }
    return when(launch.profile.has(Measurement::Samples), cell);
}

/// What lines and instructions have in common. figureCells() fills them.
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

Row figureCells(const LaunchFacts& launch, const Figures& figures) {
    const bool hasCounts = launch.profile.has(Measurement::Instructions);
    const bool hasTraffic = hasCounts || launch.profile.has(Measurement::Addresses);
    const Traffic& shared = figures.shared;
    const Traffic& global = figures.global;
    Row row{samplesCell(launch, figures.samples), when(hasCounts, countCell(figures.executions)),
            when(figures.executions > 0, numberCell(ratio(figures.threads, figures.executions))),
            perAccessCell(shared), perAccessCell(global)};
    for (const auto count :
         {shared.accesses, shared.transactions, shared.ideal, global.accesses, global.transactions,
          global.ideal, figures.globalBytesAsked, global.transactions * sectorBytes}) {
        row.push_back(when(hasTraffic, countCell(count)));
    }
    return row;
}

/// What the addresses tell about a line. patternCells() fills them.
const std::vector<Column> patternColumns{
    {"shared_useful_percent"},  {"shared_conflicts_percent"}, {"shared_broadcast_percent"},
    {"shared_narrow_percent"},  {"shared_idle_percent"},      {"global_transactions_32"},
    {"global_transactions_64"}, {"global_transactions_96"},   {"global_transactions_128"}};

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

void addColumns(Table& table, const std::vector<Column>& columns) {
    table.columns.insert(table.columns.end(), columns.begin(), columns.end());
}

/// Splits each source file once.
class SourceCells {
public:
    /// Empty if the session lacks the line.
    Cell of(const Session& session, const Location& location) {
        const auto [known, isNew] = texts_.try_emplace(location.file);
        if (isNew) {
            known->second = sourceLinesOf(session, location.file);
        }
        if (location.line < 1 || location.line > std::ssize(known->second)) {
            return {};
        }
        return textCell(std::string(known->second[location.line - 1]));
    }

private:
    std::map<std::string, std::vector<std::string_view>> texts_;
};

/// Analyses each function once, however many launches share it.
class LiveRegisterCells {
public:
    /// The most at any of these rows. Empty without disassembly.
    Cell of(const LaunchProfile& profile, const std::vector<std::size_t>& rows) {
        int most = 0;
        for (const auto index : rows) {
            const InstructionRow& row = profile.rows[index];
            const Function& function = *row.function;
            if (!function.isDisassembled()) {
                continue;
            }
            const auto [known, isNew] = counts_.try_emplace(&function);
            if (isNew) {
                known->second = liveRegisters(FlowGraph(function));
            }
            most = std::max(most, known->second[row.instruction - function.instructions.data()]);
        }
        return when(most > 0, countCell(most));
    }

private:
    std::map<const Function*, std::vector<int>> counts_;
};

/// People see these only on a line that calls something, and the count only without samples.
Row withCallsCells(const LaunchFacts& launch, const LineFigures& own,
                   const LineFigures& withCalls) {
    Row row{samplesCell(launch, withCalls.figures.samples),
            when(launch.profile.has(Measurement::Instructions),
                 countCell(withCalls.figures.executions))};
    const bool callsNothing = own.rows.size() == withCalls.rows.size();
    if (callsNothing) {
        row.front().text.clear();
    }
    if (callsNothing || launch.profile.has(Measurement::Samples)) {
        row.back().text.clear();
    }
    return row;
}

std::string ptxOf(const InstructionRow& row) {
    if (row.instruction->ptx < 0) {
        return "";
    }
    return row.function->ptx[row.instruction->ptx];
}

/// For each line of a function's PTX, the rows that were compiled from it.
std::vector<LineFigures> figuresOfPtx(const LaunchProfile& profile, const Function& function) {
    std::vector<LineFigures> lines(function.ptx.size());
    for (std::size_t index = 0; index < profile.rows.size(); ++index) {
        const InstructionRow& row = profile.rows[index];
        if (row.function != &function || row.instruction->ptx < 0) {
            continue;
        }
        LineFigures& line = lines[row.instruction->ptx];
        // The last instruction does the work, and earlier ones may prepare it for another line.
        line.location = row.location();
        line.rows.push_back(index);
        line.figures.add(profile, row);
    }
    return lines;
}

Row instructionCells(const LaunchFacts& launch, const InstructionRow& row, Cell live) {
    const auto chain = row.function->callChain(*row.instruction); // the innermost line first
    std::vector<std::string> callSites;
    for (std::size_t i = 1; i < chain.size(); ++i) {
        callSites.push_back(describe(*chain[i]));
    }
    const Location location = chain.empty() ? Location{} : *chain.front();
    const auto offset = row.instruction->offset;
    Row cells{idCell(launch.id),
              textCell(row.function->symbol),
              {std::int64_t{offset}, fmt::format("{:04x}", offset)},
              optionalTextCell(location.file),
              when(!chain.empty(), {std::int64_t{location.line}, describe(location)}),
              optionalTextCell(join(callSites, ", "))};

    Figures figures;
    figures.add(launch.profile, row);
    append(cells, figureCells(launch, figures));

    const bool hasCounts = launch.profile.has(Measurement::Instructions);
    Cell sourceCell;
    if (const auto source = launch.profile.trafficSource(row, Space::Shared)) {
        sourceCell = textCell(std::string(nameOf(*source)));
    }
    append(cells, {when(hasCounts, countCell(row.counts.sharedWavefronts)),
                   when(hasCounts, countCell(row.counts.globalSectors)), sourceCell,
                   optionalTextCell(row.instruction->text), std::move(live),
                   optionalTextCell(location.function), optionalTextCell(ptxOf(row))});
    return cells;
}

} // namespace

std::string describePerAccess(const Traffic& traffic) {
    if (traffic.accesses == 0) {
        return "";
    }
    std::string actual = formatNumber(ratio(traffic.transactions, traffic.accesses));
    const std::string ideal = formatNumber(ratio(traffic.ideal, traffic.accesses));
    if (actual == ideal) {
        return actual;
    }
    return fmt::format("{} (ideal {})", actual, ideal);
}

std::vector<std::string_view> sourceLinesOf(const Session& session, std::string_view path) {
    const auto file = session.sources.find(path);
    if (file != session.sources.end() && file->second.text) {
        return splitLines(*file->second.text);
    }
    const auto& ofHost = hostTraceOf(session.trace).sources;
    if (const auto hostFile = ofHost.find(path); hostFile != ofHost.end()) {
        return splitLines(hostFile->second);
    }
    return {};
}

Table sourceTable(const Launches& launches) {
    Table table{"source_lines", {{"launch"}, {"kernel"}, {"file"}, {"line", "Line"}}};
    addColumns(table, figureColumns);
    addColumns(table, patternColumns);
    addColumns(table, {{"text", "Source"},
                       {"samples_with_calls", "With calls"},
                       {"instructions_with_calls", "Executed with calls"},
                       {"live_registers", "Registers"}});
    SourceCells sources;
    LiveRegisterCells live;
    const LineFigures none;
    for (const auto* launch : launches) {
        std::map<std::pair<std::string_view, int>, const LineFigures*> ownFigures;
        for (const auto& line : launch->lines) {
            if (line.location) {
                ownFigures[{line.location->file, line.location->line}] = &line;
            }
        }
        for (const auto& line : figuresWithCalls(launch->profile)) {
            const Location& location = *line.location;
            const LineFigures& own =
                *ownFigures.try_emplace({location.file, location.line}, &none).first->second;
            Row row{idCell(launch->id), kernelCell(launch->series.name), textCell(location.file),
                    idCell(location.line)};
            for (Cell& cell : figureCells(*launch, own.figures)) {
                if (own.rows.empty()) {
                    cell.text.clear();
                }
                row.push_back(std::move(cell));
            }
            append(row, patternCells(own.figures));
            row.push_back(sources.of(launch->session, location));
            append(row, withCallsCells(*launch, own, line));
            row.push_back(live.of(launch->profile, line.rows));
            table.rows.push_back(std::move(row));
        }
    }
    return table;
}

Table callSiteTable(const Launches& launches) {
    Table table{"call_sites", {{"launch"}, {"kernel"}, {"id"}, {"parent"}, {"depth"}}};
    addColumns(table, figureColumns);
    addColumns(table, {{"live_registers", "Registers"},
                       {"file"},
                       {"line", "Called at"},
                       {"function", "Inlined function"}});
    LiveRegisterCells live;
    for (const auto* launch : launches) {
        std::int64_t id = 0;
        for (const CallSite& site : callTreeOf(launch->profile)) {
            Row row{idCell(launch->id), kernelCell(launch->series.name), idCell(++id),
                    idCell(site.parent + 1), countCell(site.depth)};
            append(row, figureCells(*launch, site.figures));
            append(row, {live.of(launch->profile, site.rows),
                         textCell(site.call->file),
                         {std::int64_t{site.call->line}, describe(*site.call)},
                         {site.function, std::string(2 * site.depth, ' ') + site.function}});
            table.rows.push_back(std::move(row));
        }
    }
    return table;
}

Table ptxTable(const Launches& launches) {
    Table table{"ptx_lines", {{"launch"}, {"function"}, {"file"}, {"line", "Line"}}};
    addColumns(table, figureColumns);
    addColumns(table, {{"ptx", "PTX"}, {"text", "Source"}});
    for (const char* hidden :
         {"active_threads", "shared_transactions_per_access", "global_sectors_per_access"}) {
        table.columns[table.place(hidden)].title.clear();
    }
    constexpr std::size_t widestPtx = 72; // so that the source stays in sight
    SourceCells sources;
    for (const auto* launch : launches) {
        for (const auto& function : launch->profile.functions) {
            const auto lines = figuresOfPtx(launch->profile, *function);
            const Location* previous = nullptr;
            for (std::size_t index = 0; index < lines.size(); ++index) {
                const LineFigures& line = lines[index];
                Row row{idCell(launch->id), textCell(function->symbol), {}, {}};
                Cell source;
                if (line.location) {
                    row[2] = textCell(line.location->file);
                    row[3] = {std::int64_t{line.location->line}, describe(*line.location)};
                    source = sources.of(launch->session, *line.location);
                    // People see a line's text once for each run of its PTX.
                    source.text = line.location == previous ? "" : std::string(trim(source.text));
                    previous = line.location;
                }
                for (Cell& cell : figureCells(*launch, line.figures)) {
                    row.push_back(when(!line.rows.empty(), std::move(cell)));
                }
                const std::string& ptx = function->ptx[index];
                append(row, {{ptx, clipped(ptx, widestPtx)}, std::move(source)});
                table.rows.push_back(std::move(row));
            }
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
    addColumns(table, figureColumns);
    addColumns(table, {{"cupti_shared_wavefronts"},
                       {"cupti_global_sectors"},
                       {"wavefronts_source"},
                       {"sass", "SASS"},
                       {"live_registers", "Registers"},
                       {"inlined_function"},
                       {"ptx"}});
    LiveRegisterCells live;
    for (const auto* launch : launches) {
        const LaunchProfile& profile = launch->profile;
        for (std::size_t index = 0; index < profile.rows.size(); ++index) {
            table.rows.push_back(
                instructionCells(*launch, profile.rows[index], live.of(profile, {index})));
        }
    }
    return table;
}

} // namespace wg
