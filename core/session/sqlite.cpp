#include "core/session/sqlite.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <cstring>
#include <fstream>

namespace wg::sql {

namespace {

constexpr int longestValue = 256 << 20;
constexpr const char* endless = "its tables hold more than a file of its size can";

std::string messageOf(sqlite3* database) {
    switch (sqlite3_errcode(database)) {
    case SQLITE_INTERRUPT: return endless;
    case SQLITE_TOOBIG:
        return fmt::format("a value is past the limit of {}", formatBytes(longestValue));
    default: return sqlite3_errmsg(database);
    }
}

std::string uriOf(const fs::path& path) {
    std::string uri = "file://";
    for (const unsigned char c : fs::absolute(path).string()) {
        uri += c == '%' || c == '?' || c == '#' ? fmt::format("%{:02x}", c)
                                                : std::string(1, static_cast<char>(c));
    }
    return uri;
}

} // namespace

Database::Database(const fs::path& path, Access access) {
    std::error_code missing;
    const auto logBytes = fs::file_size(path.string() + "-wal", missing);
    // Otherwise SQLite makes two files beside a database in WAL mode, and fails in a folder that it
    // cannot write.
    const auto uri = uriOf(path) + (access == Read && missing ? "?immutable=1" : "");
    sqlite3* opened = nullptr;
    const int result = sqlite3_open_v2(uri.c_str(), &opened,
                                       access | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_URI, nullptr);
    handle_.reset(opened);
    if (result != SQLITE_OK) {
        throw Failure(sqlite3_errstr(result));
    }
    exec("PRAGMA trusted_schema = OFF");
    if (access != Read) {
        return;
    }

    const auto size = static_cast<std::int64_t>(fs::file_size(path) + (missing ? 0 : logBytes));
    *allowance_ = {.bytes = 64 * size, .steps = 1000 + size / 50};
    sqlite3_limit(opened, SQLITE_LIMIT_LENGTH, longestValue);
    sqlite3_progress_handler(
        opened, 1000, [](void* left) { return --*static_cast<std::int64_t*>(left) < 0 ? 1 : 0; },
        &allowance_->steps);
}

bool Database::hasPlainTable(std::string_view name) const {
    // SQLite refuses a schema in which a row's name and type are not those of its statement.
    return number(fmt::format(
               "SELECT count(*) FROM sqlite_schema WHERE name = '{}' AND type = 'table' AND sql "
               "LIKE 'CREATE TABLE%'",
               name)) > 0 &&
           number(fmt::format("SELECT count(*) FROM pragma_table_xinfo('{}') WHERE hidden",
                              name)) == 0;
}

void Database::exec(const std::string& statements) const {
    if (sqlite3_exec(handle(), statements.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) {
        throw Failure(messageOf(handle()));
    }
}

std::int64_t Database::number(const std::string& query) const {
    Rows rows(*this, query);
    return rows.next() ? rows.take() : 0;
}

Statement::Statement(const Database& database, const std::string& text)
    : bytesLeft_(database.allowance_->bytes) {
    sqlite3_stmt* prepared = nullptr;
    if (sqlite3_prepare_v2(database.handle(), text.c_str(), -1, &prepared, nullptr) != SQLITE_OK) {
        throw Failure(messageOf(database.handle()));
    }
    handle_.reset(prepared);
}

bool Statement::step() {
    const int result = sqlite3_step(handle());
    if (result != SQLITE_ROW && result != SQLITE_DONE) {
        throw Failure(messageOf(sqlite3_db_handle(handle())));
    }
    spend(64);
    return result == SQLITE_ROW;
}

void Statement::spend(std::int64_t bytes) {
    bytesLeft_ -= bytes;
    if (bytesLeft_ < 0) {
        throw Failure(endless);
    }
}

Inserter::Inserter(Database& database, std::string_view table, int columns, int rows)
    : Statement(
          database,
          fmt::format(
              "INSERT INTO {} VALUES {}", table,
              join(std::vector(rows, "(" + join(std::vector<std::string>(columns, "?"), ",") + ")"),
                   ","))) {}

void Inserter::bindBytes(std::string_view bytes, bool isText) {
    const char* data = bytes.empty() ? "" : bytes.data(); // a null pointer would bind NULL
    const int result =
        isText ? sqlite3_bind_text64(handle(), ++bound_, data, bytes.size(), SQLITE_TRANSIENT,
                                     SQLITE_UTF8)
               : sqlite3_bind_blob64(handle(), ++bound_, data, bytes.size(), SQLITE_TRANSIENT);
    if (result != SQLITE_OK) {
        throw Failure(sqlite3_errstr(result));
    }
}

void Inserter::run() {
    step();
    sqlite3_reset(handle());
    bound_ = 0;
}

std::string_view Rows::takeBytes() {
    const auto* data = static_cast<const char*>(sqlite3_column_blob(handle(), column_));
    const int size = sqlite3_column_bytes(handle(), column_++);
    spend(size);
    return {data, static_cast<std::size_t>(size)};
}

bool isDatabase(const fs::path& path) {
    std::error_code error;
    const auto status = fs::status(path, error);
    if (error) {
        fail("Cannot open {}: {}.", path.string(), error.message());
    }
    if (!fs::is_regular_file(status)) {
        fail("{} is not a Warpglass session: it is no plain file.", path.string());
    }
    std::ifstream file(path, std::ios::binary);
    if (!file) {
        fail("Cannot open {}: {}.", path.string(), std::strerror(errno));
    }
    std::string start(15, '\0');
    return file.read(start.data(), std::ssize(start)) && start == "SQLite format 3";
}

} // namespace wg::sql
