// The tables for what the host did, and their public views. Private to this folder.
#pragma once

#include "core/session/sqlite.h"

namespace wg::sql {

void createHostSchema(Database& database);

/// Format 1 lacks them, and so do early files of format 2. Throws a Failure if only some are there,
/// or if they hold more than data.
bool hasHostTables(const Database& database);

} // namespace wg::sql
