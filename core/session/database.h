// The schema. Private to this folder.
#pragma once

#include "core/base/error.h"
#include "core/session/session_file.h"
#include "core/session/sqlite.h"

namespace wg::sql {

inline constexpr int applicationId = 0x57524750; // "WRGP"

void createSchema(Database& database);

/// Tells apart a file that is no session, one from a newer version and a damaged one.
Database openForReading(const fs::path& path);
/// Throws a Failure unless each of the schema's tables is there, and holds nothing but data.
void checkTables(const Database& database);

/// For a private file: it has no journal, because it gets its real name only when it is whole.
Database openForWriting(const fs::path& path);

// Each calls `visit` with the members of a struct, in the order of their columns.

template <class Shape, class Visit>
void withShapeColumns(Shape& s, Visit visit) {
    visit(s.grid.x, s.grid.y, s.grid.z, s.block.x, s.block.y, s.block.z, s.registers,
          s.staticShared, s.dynamicShared, s.localBytes);
}

template <class Totals, class Visit>
void withTotalsColumns(Totals& t, Visit visit) {
    visit(t.accesses, t.lanes, t.transactions, t.ideal, t.usefulBytes, t.broadcastBytes,
          t.narrowBytes, t.lines[0], t.lines[1], t.lines[2], t.lines[3]);
}

Recording readRecording(const Database& database);
void writeRecording(Database& database, const Recording& recording);
Trace readTrace(const Database& database, Events events);
void readProfiles(const Database& database, Session& session);
void writeProfiles(Database& database, const Session& session);

} // namespace wg::sql
