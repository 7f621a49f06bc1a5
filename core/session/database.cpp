#include "core/session/database.h"

namespace wg::sql {

int formatOf(const Database& database) {
    return static_cast<int>(database.number("PRAGMA user_version"));
}

Database openForReading(const fs::path& path) {
    if (!isDatabase(path)) {
        fail("{} is not a Warpglass session. Make one with: warpglass record -- PROGRAM",
             path.string());
    }
    Database database(path, Database::Read);
    if (database.number("PRAGMA application_id") != applicationId) {
        fail("{} is not a Warpglass session: it is another program's SQLite database.",
             path.string());
    }
    if (const int format = formatOf(database); format > sessionFormatVersion) {
        fail("{} was saved by a newer Warpglass (format {}; this one reads up to {}). Update "
             "Warpglass to open it.",
             path.string(), format, sessionFormatVersion);
    }
    expect(formatOf(database) >= 1, "it has no format version");
    checkTables(database);
    return database;
}

Database openForWriting(const fs::path& path) {
    Database database(path, Database::Write);
    database.exec(
        "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA secure_delete = ON; BEGIN");
    return database;
}

void failAsDamaged(const std::string& name, const Failure& failure) {
    fail("{} is damaged or cut short ({}). Copy it again from where it was recorded.", name,
         failure.what());
}

} // namespace wg::sql
