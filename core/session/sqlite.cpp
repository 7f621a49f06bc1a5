#include "core/session/sqlite.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <cstring>
#include <fstream>

namespace wg::sql {

namespace {

constexpr int longestValue = 256 << 20;

// What reading may cost. Reading all of a sound file takes a small part of each.
constexpr int instructionsInAStep = 1000;
constexpr std::int64_t stepsForAnyFile = 1000, fileBytesForAStep = 50;
constexpr std::int64_t bytesReadForAFileByte = 64, bytesForARow = 64;

constexpr const char* endless = "its tables hold more than a file of its size can";

std::string messageOf(sqlite3* database) {
    switch (sqlite3_errcode(database)) {
    case SQLITE_NOMEM: throw std::bad_alloc(); // no fault of the file's
    case SQLITE_INTERRUPT: return endless;
    case SQLITE_TOOBIG:
        return fmt::format("a value is past the limit of {}", formatBytes(longestValue));
    default: return sqlite3_errmsg(database);
    }
}

std::string uriOf(const fs::path& path) {
    std::string uri = "file://";
    for (const unsigned char c : fs::absolute(path).string()) {
        if (c == '%' || c == '?' || c == '#') {
            uri += fmt::format("%{:02x}", c);
        } else {
            uri += static_cast<char>(c);
        }
    }
    return uri;
}

/// SQLite's progress handler: anything but 0 interrupts the statement.
int spendAStep(void* stepsLeft) {
    auto& left = *static_cast<std::int64_t*>(stepsLeft);
    --left;
    return left < 0 ? 1 : 0;
}

/// A null pointer would bind NULL.
const char* dataOf(std::string_view bytes) {
    return bytes.empty() ? "" : bytes.data();
}

void checkBinding(int result) {
    if (result != SQLITE_OK) {
        throw Failure(sqlite3_errstr(result));
    }
}

std::string insertionInto(const Database& database, std::string_view table, int rows) {
    const int columns = Rows(database, fmt::format("SELECT * FROM {}", table)).columnCount();
    const std::string row = "(" + join(std::vector<std::string>(columns, "?"), ",") + ")";
    // A failure loses the whole file anyway. Without OR FAIL, SQLite would prepare to undo each
    // statement of several rows.
    return fmt::format("INSERT OR FAIL INTO {} VALUES {}", table,
                       join(std::vector(rows, row), ","));
}

} // namespace

Database::Database(const fs::path& path, Access access) {
    const fs::path log = path.string() + "-wal";
    std::error_code ignored;
    const bool hasLog = fs::is_regular_file(log, ignored);
    std::string uri = path.empty() ? ":memory:" : uriOf(path);
    if (access == Read && !hasLog) {
        // Otherwise SQLite makes two files beside a database in WAL mode, and fails in a folder
        // that it cannot write.
        uri += "?immutable=1";
    }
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

    size_ = static_cast<std::int64_t>(fs::file_size(path) + (hasLog ? fs::file_size(log) : 0));
    *stepsLeft_ = stepsForAnyFile + size_ / fileBytesForAStep;
    sqlite3_limit(opened, SQLITE_LIMIT_LENGTH, longestValue);
    sqlite3_progress_handler(opened, instructionsInAStep, spendAStep, stepsLeft_.get());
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
    : stepsLeft_(database.stepsLeft_.get()), bytesAllowed_(bytesReadForAFileByte * database.size()),
      bytesLeft_(bytesAllowed_) {
    sqlite3_stmt* prepared = nullptr;
    if (sqlite3_prepare_v2(database.handle(), text.c_str(), -1, &prepared, nullptr) != SQLITE_OK) {
        throw Failure(messageOf(database.handle()));
    }
    handle_.reset(prepared);
}

bool Statement::step() {
    // In a table of a stranger's file, this is damage.
    expect(static_cast<std::size_t>(bound_) == valueCount(),
           "a table has other columns than it should");
    const int result = sqlite3_step(handle());
    if (result != SQLITE_ROW && result != SQLITE_DONE) {
        throw Failure(messageOf(sqlite3_db_handle(handle())));
    }
    spend(bytesForARow);
    return result == SQLITE_ROW;
}

void Statement::spend(std::int64_t bytes) {
    bytesLeft_ -= bytes;
    if (bytesLeft_ < 0) {
        throw Failure(endless);
    }
}

void Statement::reset() {
    sqlite3_reset(handle());
    bound_ = 0;
}

void Statement::renewAllowance(std::int64_t steps) {
    *stepsLeft_ = steps;
    bytesLeft_ = bytesAllowed_;
}

void Statement::bindBlob(std::string_view bytes) {
    checkBinding(
        sqlite3_bind_blob64(handle(), ++bound_, dataOf(bytes), bytes.size(), SQLITE_TRANSIENT));
}

void Statement::bindText(std::string_view text) {
    checkBinding(sqlite3_bind_text64(handle(), ++bound_, dataOf(text), text.size(),
                                     SQLITE_TRANSIENT, SQLITE_UTF8));
}

Inserter::Inserter(Database& database, std::string_view table, int rowsAtOnce)
    : Statement(database, insertionInto(database, table, rowsAtOnce)) {}

void Inserter::run() {
    step();
    reset();
}

int Rows::takeReference(int least, std::size_t count) {
    const auto index = take();
    expect(index >= least && index < static_cast<std::int64_t>(count),
           "a row refers to one that is missing");
    return static_cast<int>(index);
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
