#include "core/exchange/foreign_tables.h"

#include "core/base/text.h"

#include <fmt/format.h>

#include <set>

namespace wg {

bool ForeignTables::has(std::string_view table) const {
    if (database_.hasPlainTable(table)) {
        return true;
    }
    sql::Rows::expect(database_.number(fmt::format(
                          "SELECT count(*) FROM sqlite_schema WHERE name = '{}'", table)) == 0,
                      "a table is computed and not stored");
    return false;
}

void ForeignTables::forEach(std::string_view table, std::string_view columns,
                            const std::function<void(sql::Rows&)>& visit) const {
    if (!has(table)) {
        return;
    }
    std::set<std::string, std::less<>> present;
    for (sql::Rows rows(database_, fmt::format("SELECT name FROM pragma_table_info('{}')", table));
         rows.next();) {
        present.insert(rows.take<std::string>());
    }
    std::vector<std::string> selected;
    for (const auto column : split(trim(columns), ' ')) {
        selected.push_back(present.contains(column) ? fmt::format("[{}]", column) : "NULL");
    }
    for (sql::Rows rows(database_, fmt::format("SELECT {} FROM {}", join(selected, ","), table));
         rows.next();) {
        visit(rows);
    }
}

void ForeignTables::readTexts(std::string_view table, std::string_view idAndText) {
    forEach(table, idAndText, [&](sql::Rows& row) { row.read(texts_[row.take()]); });
}

std::string_view ForeignTables::takeText(sql::Rows& row) const {
    const auto id = row.take<std::optional<std::int64_t>>();
    const auto found = id ? texts_.find(*id) : texts_.end();
    return found == texts_.end() || found->second == "-- null --" ? std::string_view()
                                                                  : found->second;
}

TraceBuilder::Item takeWork(sql::Rows& row, EventKind kind, std::string_view name) {
    TraceBuilder::Item item{.kind = kind, .name = name};
    row.read(item.start, item.end, item.place.device, item.place.lane, item.correlation);
    item.place.device = std::max(item.place.device, 0);
    return item;
}

LaunchShape takeShape(sql::Rows& row) {
    LaunchShape s;
    row.read(s.grid.x, s.grid.y, s.grid.z, s.block.x, s.block.y, s.block.z, s.registers,
             s.staticShared, s.dynamicShared, s.localBytes);
    return s;
}

} // namespace wg
