#include "core/session/format_1.h"

#include "core/session/store/packing.h"

namespace wg::sql {
namespace {

enum class Table { Launches, Events };

/// The writer numbers events as they come, so they keep their ids if none is missing.
void copyRows(const Database& database, Table table, TraceWriter& writer) {
    // A row takes this much at the least, unless the file's pages are used twice.
    constexpr std::int64_t smallestRow = 8;
    const auto& series = writer.trace().series;
    Rows rows(database, fmt::format("SELECT id, series, start_ns, duration_ns, correlation, value "
                                    "FROM {} ORDER BY id",
                                    table == Table::Launches ? "launches" : "events"));
    for (std::int64_t id = 1; rows.next(); ++id) {
        expect(rows.take() == id && id <= database.size() / smallestRow, "events are missing");
        Event event;
        event.series = rows.takeIndex(series.size());
        event.start = rows.take();
        event.end = wrappingSum(event.start, rows.take());
        rows.read(event.correlation, event.payload);
        const bool isLaunch = series[event.series].kind == EventKind::Kernel;
        expect(isLaunch == (table == Table::Launches), "a row refers to one that is missing");
        expect(writer.add(event), "an event has an impossible time or size");
    }
}

} // namespace

Trace convertFormat1(const Database& database, const fs::path& path) {
    const Trace old = readCatalogue(database);
    TraceWriter writer(path, TraceWriter::LaunchIds::AsAdded);
    Trace& trace = writer.trace();
    trace.processes = old.processes;
    trace.devices = old.devices;
    trace.tracks = old.tracks;
    for (const auto& series : old.series) {
        trace.series.push_back(series.withoutEvents());
    }
    copyRows(database, Table::Launches, writer);
    copyRows(database, Table::Events, writer);
    writer.finish();
    return std::move(trace);
}

} // namespace wg::sql
