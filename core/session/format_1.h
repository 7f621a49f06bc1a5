// The migration from format 1, which kept each event as a plain row, in the order of recording. Its
// other tables are those of today.
#pragma once

#include "core/session/database.h"
#include "core/session/trace_writer.h"

namespace wg::sql {

/// Writes the events of a format 1 database, and returns their catalogue. Launches and copies keep
/// their ids. For `path`, see TraceWriter.
Trace convertFormat1(const Database& database, const fs::path& path);

} // namespace wg::sql
