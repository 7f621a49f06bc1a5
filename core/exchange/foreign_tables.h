// Reads another tool's database, whose versions differ in their tables and columns.
#pragma once

#include "core/exchange/trace_builder.h"
#include "core/session/sqlite.h"

#include <functional>
#include <unordered_map>

namespace wg {

class ForeignTables {
public:
    explicit ForeignTables(const fs::path& path) : database_(path, sql::Database::Read) {}

    /// Only a stored table counts: a view could run for ever.
    bool has(std::string_view table) const;

    /// Visits each row, if the table exists. `columns` has names between spaces; a missing one
    /// reads as NULL.
    void forEach(std::string_view table, std::string_view columns,
                 const std::function<void(sql::Rows&)>& visit) const;

    /// Loads the table in which the file keeps each text once, for takeText().
    void readTexts(std::string_view table, std::string_view idAndText);
    /// The text whose number is in the row's next column, or an empty one.
    std::string_view takeText(sql::Rows& row) const;

private:
    sql::Database database_;
    std::unordered_map<std::int64_t, std::string> texts_;
};

// Both of NVIDIA's profilers keep CUPTI's names for these.
inline const std::string streamColumns = "start end deviceId streamId correlationId ";
inline const std::string shapeColumns =
    "gridX gridY gridZ blockX blockY blockZ registersPerThread "
    "staticSharedMemory dynamicSharedMemory localMemoryPerThread ";

/// These read streamColumns and shapeColumns.
TraceBuilder::Item takeWork(sql::Rows& row, EventKind kind, std::string_view name = {});
LaunchShape takeShape(sql::Rows& row);

} // namespace wg
