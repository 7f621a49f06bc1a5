#include "tests/fuzz/damage.h"

#include "core/base/text.h"
#include "core/session/sqlite.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <zstd.h>

namespace wg::test {
namespace {

template <class Items>
auto pick(const Items& items, std::mt19937& random) {
    return items[random() % items.size()];
}

std::vector<std::string> firstColumn(const sql::Database& database, const std::string& query) {
    std::vector<std::string> values;
    for (sql::Rows rows(database, query); rows.next();) {
        values.push_back(rows.take<std::string>());
    }
    return values;
}

std::string oddValue(const std::string& column, std::mt19937& random) {
    constexpr std::array values{"NULL",
                                "0",
                                "1",
                                "-1",
                                "2",
                                "3",
                                "7",
                                "33",
                                "255",
                                "65536",
                                "2147483647",
                                "-2147483648",
                                "4294967295",
                                "72057594037927935",
                                "9223372036854775807",
                                "-9223372036854775808",
                                "1e308",
                                "-9e999",
                                "9e999",
                                "1e-300",
                                "0.5",
                                "''",
                                "x'00ff80'",
                                "'=cmd|<b>' || char(27, 91, 50, 74, 10, 155)",
                                "printf('%.3000c', '<')",
                                "'@P0'",
                                "'LDS.128 R0, ['",
                                "zeroblob(256)",
                                "'{}%s'",
                                "unhex(printf('%.512c', '7'))",
                                "@ + 1",
                                "@ - 1",
                                "-@",
                                "@ * 1000003",
                                "@ / 7",
                                "substr(@, 1, length(@) / 2)",
                                "substr(@, 3)"};
    const std::string value = pick(values, random);
    const auto parts = split(value, '@');
    return value.starts_with('\'') ? value : join({parts.begin(), parts.end()}, column);
}

/// Damages the numbers inside one packed blob, and packs it again: otherwise its checksum would
/// keep the damage from the code that reads them.
void damageInsideABlob(const sql::Database& database, std::mt19937& random) {
    const char* table = pick(std::array{"chunk_events", "chunk_totals", "tiles"}, random);
    const auto rows = firstColumn(database, fmt::format("SELECT rowid FROM {}", table));
    if (rows.empty()) {
        return;
    }
    const std::string where = "WHERE rowid = " + pick(rows, random);
    const auto blob =
        firstColumn(database, fmt::format("SELECT data FROM {} {}", table, where)).at(0);
    std::string numbers(1 << 20, '\0');
    const auto frame =
        std::min(blob.size(), ZSTD_findFrameCompressedSize(blob.data(), blob.size()));
    const auto size = ZSTD_decompress(numbers.data(), numbers.size(), blob.data(), frame);
    if (ZSTD_isError(size) != 0 || size == 0) {
        return;
    }
    numbers.resize(size);
    for (auto changes = 1 + random() % 3; changes > 0; --changes) {
        numbers[random() % size] = static_cast<char>(random());
    }
    std::vector<unsigned char> packed(ZSTD_compressBound(size)); // its end stays as padding
    ZSTD_compress(packed.data(), packed.size(), numbers.data(), size, 1);
    database.exec(
        fmt::format("UPDATE {} SET data = x'{:02x}' {}", table, fmt::join(packed, ""), where));
}

void damageOneTable(const sql::Database& database, std::mt19937& random) {
    auto tables = firstColumn(database, "SELECT name FROM sqlite_schema WHERE type = 'table'");
    std::erase_if(tables, [&](const auto& name) {
        return database.number(fmt::format("SELECT count(*) FROM [{}]", name)) == 0;
    });
    if (tables.empty()) {
        return;
    }
    const auto table = pick(tables, random);
    const auto columns = firstColumn(
        database, fmt::format("SELECT '[' || name || ']' FROM pragma_table_info('{}')", table));
    if (columns.empty()) {
        return;
    }
    const auto column = pick(columns, random), key = pick(columns, random);
    const auto rows = database.number(fmt::format("SELECT count(*) FROM [{}]", table));
    const auto where = random() % 3 == 0
                           ? "1"
                           : fmt::format("{0} IS (SELECT {0} FROM [{1}] LIMIT 1 OFFSET {2})", key,
                                         table, random() % rows);
    switch (random() % 24) {
    case 0:
    case 1: return database.exec(fmt::format("DELETE FROM [{}] WHERE {}", table, where));
    case 2:
        return database.exec(fmt::format(
            "INSERT OR IGNORE INTO [{0}] SELECT * FROM [{0}] WHERE {1} LIMIT 50", table, where));
    case 3: return database.exec(fmt::format("ALTER TABLE [{}] DROP COLUMN {}", table, column));
    default:
        database.exec(fmt::format("UPDATE OR IGNORE [{}] SET {} = {} WHERE {}", table, column,
                                  oddValue(column, random), where));
    }
}

} // namespace

std::string damageTables(const std::string& database, std::mt19937& random) {
    const TemporaryFolder folder;
    writeFile(folder.path() / "file", database);
    for (auto changes = 1 + random() % 3; changes > 0; --changes) {
        try {
            const sql::Database file(folder.path() / "file", sql::Database::Write);
            file.exec("PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF");
            if (file.hasPlainTable("chunks") && random() % 3 == 0) {
                damageInsideABlob(file, random);
            } else {
                damageOneTable(file, random);
            }
        } catch (const sql::Failure&) { // NOLINT(bugprone-empty-catch)
            // SQLite turns some changes down.
        }
    }
    return readFile(folder.path() / "file").value();
}

std::string damageBytes(std::string bytes, std::mt19937& random) {
    for (auto changes = 1 + random() % 12; changes > 0 && !bytes.empty(); --changes) {
        const std::size_t at = random() % bytes.size(),
                          size = std::min<std::size_t>(1 + random() % 8, bytes.size() - at);
        switch (random() % 40) {
        case 0: bytes.resize(at); break;
        case 1: bytes.erase(at, size); break;
        case 2: bytes.insert(at, bytes.substr(random() % bytes.size(), 64)); break;
        default:
            bytes.replace(at, size, size,
                          pick(std::string_view("\0\1\x7F\x80\xFF"
                                                "9-e\"[",
                                                10),
                               random));
        }
    }
    return bytes;
}

} // namespace wg::test
