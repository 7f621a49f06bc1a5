#include "core/session/session_file.h"

#include "core/session/database.h"
#include "core/session/format_1.h"
#include "core/session/store/event_store.h"

namespace wg {
namespace {

Session readAllButTheTrace(const sql::Database& database) {
    return {.recording = sql::readRecording(database), .repeats = sql::readRepeats(database)};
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
    constexpr std::string_view id = "WRGP";
    if (!sql::isDatabase(path)) {
        return false;
    }
    const bool isCutBeforeItsId = fs::file_size(path) < idOffset + id.size();
    return isCutBeforeItsId || MappedFile(path).bytes().substr(idOffset, id.size()) == id;
}

bool hasOldFormat(const fs::path& session) try {
    return sql::formatOf(sql::openForReading(session)) < sessionFormatVersion;
} catch (const sql::Failure& failure) {
    sql::failAsDamaged(session.string(), failure);
}

Session loadSession(const fs::path& path, Events events) try {
    const auto database = std::make_shared<sql::Database>(sql::openForReading(path));
    Session session = readAllButTheTrace(*database);
    if (events == Events::Skip) {
        session.trace = sql::readCatalogue(*database);
        return session;
    }
    if (sql::formatOf(*database) == 1) {
        session.trace = sql::convertFormat1(*database, {});
    } else {
        session.trace = sql::readCatalogue(*database);
        session.trace.store = std::make_shared<EventStore>(database, session.trace, path.string());
    }
    sql::readProfiles(*database, session);
    return session;
} catch (const sql::Failure& failure) {
    sql::failAsDamaged(path.string(), failure);
}

void upgradeSession(const fs::path& from, const fs::path& to) try {
    const auto database = sql::openForReading(from);
    Session session = readAllButTheTrace(database);
    session.trace = sql::convertFormat1(database, to);
    sql::readProfiles(database, session);
    writeAnalysis(to, session);
} catch (const sql::Failure& failure) {
    sql::failAsDamaged(from.string(), failure);
}

void writeAnalysis(const fs::path& path, const Session& session) {
    change(path, [&](sql::Database& database) {
        sql::writeRecording(database, session.recording);
        sql::clearAnalysis(database);
        sql::writeRepeats(database, session.repeats);
        sql::writeProfiles(database, session);
    });
}

void writeRecording(const fs::path& path, const Recording& recording) {
    change(path, [&](sql::Database& database) { sql::writeRecording(database, recording); });
}

} // namespace wg
