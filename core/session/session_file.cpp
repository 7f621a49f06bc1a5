#include "core/session/database.h"

namespace wg {
namespace {

std::vector<RunTimes> readRepeats(const sql::Database& database) {
    std::vector<RunTimes> repeats;
    for (sql::Rows rows(database,
                        "SELECT run, kernel, launches, total_ns FROM run_times ORDER BY run");
         rows.next();) {
        repeats.resize(rows.takeIndex(repeats.size() + 1) + 1);
        auto& time = repeats.back()[rows.take<std::string>()];
        rows.read(time.launches, time.total);
        sql::Rows::expect(time.total >= 0 && static_cast<double>(time.total) < largestSum,
                          "a run has an impossible time");
    }
    return repeats;
}

void writeRepeats(sql::Database& database, const std::vector<RunTimes>& repeats) {
    database.exec("DELETE FROM run_times");
    sql::Inserter insert(database, "run_times", 4);
    for (std::size_t run = 0; run < repeats.size(); ++run) {
        for (const auto& [kernel, time] : repeats[run]) {
            insert(run, kernel, time.launches, time.total);
        }
    }
}

template <class Write>
void change(const fs::path& path, const Write& write) try {
    auto database = sql::openForWriting(path);
    write(database);
    database.exec("COMMIT");
} catch (const sql::Failure& error) {
    fail("Cannot write {}: {}.", path.string(), error.what());
}

} // namespace

bool isSession(const fs::path& path) {
    // From the header, which is there even if SQLite cannot make sense of the rest.
    constexpr std::size_t idOffset = 68;
    return sql::isDatabase(path) && (fs::file_size(path) < idOffset + 4 ||
                                     MappedFile(path).bytes().substr(idOffset, 4) == "WRGP");
}

Session loadSession(const fs::path& path, Events events) {
    try {
        const auto database = sql::openForReading(path);
        sql::checkTables(database);
        Session session{sql::readRecording(database), sql::readTrace(database, events),
                        readRepeats(database)};
        if (events == Events::Load) {
            sql::readProfiles(database, session);
        }
        return session;
    } catch (const sql::Failure& error) {
        fail("{} is damaged or cut short ({}). Copy it again from where it was recorded.",
             path.string(), error.what());
    }
}

void writeAnalysis(const fs::path& path, const Session& session) {
    change(path, [&](sql::Database& database) {
        sql::writeRecording(database, session.recording);
        writeRepeats(database, session.repeats);
        sql::writeProfiles(database, session);
    });
}

void writeRecording(const fs::path& path, const Recording& recording) {
    change(path, [&](sql::Database& database) { sql::writeRecording(database, recording); });
}

} // namespace wg
