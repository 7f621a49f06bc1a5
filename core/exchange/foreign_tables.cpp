#include "core/exchange/foreign_tables.h"

#include "core/base/text.h"

#include <fmt/format.h>

#include <set>

namespace wg {

bool ForeignTables::has(std::string_view table) const {
    if (database_.hasPlainTable(table)) {
        return true;
    }
    const auto othersOfThatName = database_.number(
        fmt::format("SELECT count(*) FROM sqlite_schema WHERE name = '{}'", table));
    sql::expect(othersOfThatName == 0, "a table is computed and not stored");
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
        if (present.contains(column)) {
            selected.push_back(fmt::format("[{}]", column));
        } else {
            selected.emplace_back("NULL");
        }
    }
    for (sql::Rows rows(database_, fmt::format("SELECT {} FROM {}", join(selected, ","), table));
         rows.next();) {
        visit(rows);
    }
}

void ForeignTables::readTexts(std::string_view table, std::string_view idAndText) {
    forEach(table, idAndText, [&](sql::Rows& row) {
        const auto id = row.take();
        texts_[id] = row.take<std::string>();
    });
}

std::string_view ForeignTables::takeText(sql::Rows& row) const {
    constexpr std::string_view nvprofsNull = "-- null --";
    const auto id = row.take<std::optional<std::int64_t>>();
    if (!id) {
        return {};
    }
    const auto found = texts_.find(*id);
    if (found == texts_.end() || found->second == nvprofsNull) {
        return {};
    }
    return found->second;
}

TraceBuilder::Item takeWork(sql::Rows& row, EventKind kind, std::string_view name) {
    TraceBuilder::Item item{.kind = kind, .name = name};
    row.read(item.start, item.end, item.place.device, item.place.lane, item.correlation);
    item.place.device = std::max(item.place.device, 0);
    return item;
}

LaunchShape takeShape(sql::Rows& row) {
    LaunchShape shape;
    row.read(shape.grid.x, shape.grid.y, shape.grid.z);
    row.read(shape.block.x, shape.block.y, shape.block.z);
    row.read(shape.registers, shape.staticShared, shape.dynamicShared, shape.localBytes);
    return shape;
}

} // namespace wg
