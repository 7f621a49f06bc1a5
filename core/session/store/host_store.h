// Reads a HostTrace from its tables (host_schema.h). Private to core/session.
#pragma once

#include "core/session/host_trace.h"
#include "core/session/sqlite.h"

#include <mutex>

namespace wg {

/// The id of a call's row.
constexpr std::int64_t hostCallKey(std::uint32_t process, std::uint32_t correlation) {
    return std::int64_t{process} << 32 | correlation;
}

/// Null if the file lacks the tables. Throws a sql::Failure for a damaged catalogue. `mutex` guards
/// the database, and both must outlive the result. `name` is the file's, for messages.
std::unique_ptr<HostTrace> readHostTrace(const sql::Database& database, std::mutex& mutex,
                                         const Trace& trace, const std::string& name);

} // namespace wg
