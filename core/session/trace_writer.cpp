// Writes the timeline's tables.
#include "core/session/database.h"

namespace wg {
namespace {

using sql::Inserter;

/// Inserts events many at a time, which is several times faster than one by one.
class EventTable {
public:
    EventTable(sql::Database& database, const std::string& name)
        : many_(database, name + columns, 5, batch), one_(database, name + columns, 5) {}

    void add(const Event& event) {
        waiting_.push_back(event);
        if (waiting_.size() == batch) {
            flush();
        }
    }

    void flush() {
        Inserter& inserter = waiting_.size() == batch ? many_ : one_;
        for (const auto& event : waiting_) {
            for (const std::int64_t value :
                 {std::int64_t{event.series}, event.start, event.duration(),
                  std::int64_t{event.correlation}, event.value}) {
                inserter.bind(value);
            }
            if (&inserter == &one_ || &event == &waiting_.back()) {
                inserter.run();
            }
        }
        waiting_.clear();
    }

private:
    static constexpr int batch = 128;
    static constexpr const char* columns = "(series, start_ns, duration_ns, correlation, value)";
    Inserter many_, one_;
    std::vector<Event> waiting_;
};

void writeSeries(sql::Database& database, const std::vector<Series>& allSeries) {
    Inserter insertName(database, "names", 3), insert(database, "series", 20);
    std::map<std::pair<std::string_view, std::string_view>, std::size_t> names;
    for (std::size_t id = 0; const auto& s : allSeries) {
        const auto [name, isNew] = names.try_emplace({s.name, s.symbol}, names.size());
        if (isNew) {
            insertName(name->second, s.name, s.symbol);
        }
        sql::withShapeColumns(s.shape, [&](auto... shape) {
            insert(id++, s.track, s.kind, s.flags, name->second, s.count, s.total, s.shortest,
                   s.longest, s.valueSum, shape...);
        });
    }
}

/// CUPTI hands launches over thread by thread and stream by stream. Past the limit, sorting them
/// would cost seconds for ids that nobody reads one by one.
void numberLaunchesByStart(sql::Database& database) {
    constexpr std::int64_t limit = 250'000;
    if (database.number("SELECT max(id) FROM launches") > limit) {
        return;
    }
    database.exec("CREATE TEMP TABLE sorted AS SELECT * FROM launches ORDER BY start_ns, id; "
                  "DELETE FROM launches;"
                  "INSERT INTO launches SELECT rowid, series, start_ns, duration_ns, correlation, "
                  "value FROM sorted");
}

} // namespace

struct TraceWriter::Tables {
    sql::Database database;
    std::optional<EventTable> launches, events;
};

TraceWriter::TraceWriter(const fs::path& path) try
    : path_(path), tables_(new Tables{sql::openForWriting(path)}) {
    sql::createSchema(tables_->database);
    tables_->launches.emplace(tables_->database, "launches");
    tables_->events.emplace(tables_->database, "events");
} catch (const sql::Failure& error) {
    fail("Cannot write {}: {}.", path.string(), error.what());
}

TraceWriter::~TraceWriter() = default;

bool TraceWriter::add(const Event& event) try {
    Series& series = trace_.series[event.series];
    if (!isPossible(event, series.kind)) {
        return false;
    }
    series.include(event);
    (series.kind == EventKind::Kernel ? tables_->launches : tables_->events)->add(event);
    return true;
} catch (const sql::Failure& error) {
    fail("Cannot write {}: {}.", path_.string(), error.what());
}

void TraceWriter::finish() try {
    auto& database = tables_->database;
    tables_->launches->flush();
    tables_->events->flush();
    Inserter process(database, "processes", 6), device(database, "devices", 17),
        track(database, "tracks", 5);
    for (std::size_t id = 0; const auto& p : trace_.processes) {
        process(id++, p.pid, p.rank, p.key, p.executable, p.host);
    }
    for (const auto& d : trace_.devices) {
        withDeviceColumns(d.properties, [&](auto... properties) {
            device(d.process, d.ordinal, d.name, properties...);
        });
    }
    for (std::size_t id = 0; const auto& t : trace_.tracks) {
        track(id++, t.process, t.device, t.lane, t.name);
    }
    writeSeries(database, trace_.series);
    numberLaunchesByStart(database);
    database.exec("COMMIT");
} catch (const sql::Failure& error) {
    fail("Cannot write {}: {}.", path_.string(), error.what());
}

} // namespace wg
