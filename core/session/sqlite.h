// Owners of SQLite's handles. Whatever goes wrong is thrown as a Failure.
#pragma once

#include "core/base/files.h"

#include <sqlite3.h>

#include <memory>
#include <stdexcept>

namespace wg::sql {

/// Its text is a cause, which whoever catches it puts into a sentence about the file.
struct Failure : std::runtime_error {
    using runtime_error::runtime_error;
};

inline void expect(bool condition, const char* otherwise) {
    if (!condition) [[unlikely]] {
        throw Failure(otherwise);
    }
}

/// For one thread at a time. The file may come from a stranger, so its schema is not trusted. Its
/// pages may refer to each other so that a table never ends, so reading fails past the work that a
/// sound file of its size could take.
class Database {
public:
    enum Access { Read = SQLITE_OPEN_READONLY, Write = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE };
    /// With an empty path, it is a new database in memory.
    Database(const fs::path& path, Access access);

    void exec(const std::string& statements) const;
    /// The first column of the first row, or 0.
    std::int64_t number(const std::string& query) const;
    /// Not a view, a virtual table or one with computed columns: reading those runs what the file
    /// says.
    bool hasPlainTable(std::string_view name) const;
    /// In bytes, when it was opened.
    std::int64_t size() const { return size_; }
    fs::path path() const { return sqlite3_db_filename(handle(), "main"); }
    sqlite3* handle() const { return handle_.get(); }

private:
    friend class Statement;
    /// One that we write ourselves is trusted, and counts as larger than any file.
    static constexpr std::int64_t unbounded = std::int64_t{1} << 55;

    std::int64_t size_ = unbounded;
    /// Thousands of SQLite's instructions, for all statements together.
    std::unique_ptr<std::int64_t> stepsLeft_ = std::make_unique<std::int64_t>(unbounded);
    std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_{nullptr, sqlite3_close};
};

/// Bytes that are bound as they are, and not as text.
struct Blob {
    std::string_view bytes;
};

class Statement {
public:
    /// Gives the next parameter a value. An empty optional is NULL.
    template <class Value>
    void bind(const Value& value) {
        if constexpr (requires { value.has_value(); }) {
            if (value) {
                bind(*value);
            } else {
                sqlite3_bind_null(handle(), ++bound_);
            }
        } else if constexpr (std::is_same_v<Value, Blob>) {
            bindBlob(value.bytes);
        } else if constexpr (std::is_integral_v<Value> || std::is_enum_v<Value>) {
            sqlite3_bind_int64(handle(), ++bound_, static_cast<std::int64_t>(value));
        } else if constexpr (std::is_floating_point_v<Value>) {
            sqlite3_bind_double(handle(), ++bound_, value);
        } else {
            bindText(value);
        }
    }

    /// How many values it takes.
    std::size_t valueCount() const { return sqlite3_bind_parameter_count(handle()); }

protected:
    Statement(const Database& database, const std::string& text);
    /// Whether there is a row.
    bool step();
    /// Makes it ready for new values.
    void reset();
    /// Lets it read as much as when it was new, in these thousands of instructions.
    void renewAllowance(std::int64_t steps);
    void spend(std::int64_t bytes);
    sqlite3_stmt* handle() const { return handle_.get(); }

private:
    void bindBlob(std::string_view bytes);
    void bindText(std::string_view text);

    std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_{nullptr, sqlite3_finalize};
    std::int64_t* stepsLeft_;
    std::int64_t bytesAllowed_, bytesLeft_;
    int bound_ = 0;
};

/// Inserts whole rows into a table. The schema alone says which columns they have, and a row with
/// more or fewer values fails.
class Inserter : public Statement {
public:
    Inserter(Database& database, std::string_view table, int rowsAtOnce = 1);

    /// Binds the rest of the values, and inserts.
    template <class... Values>
    void operator()(const Values&... values) {
        (bind(values), ...);
        run();
    }

    void run();
};

/// Steps through a query's rows, and reads their columns from left to right.
class Rows : protected Statement {
public:
    Rows(const Database& database, const std::string& query) : Statement(database, query) {}

    bool next() {
        column_ = 0;
        return step();
    }
    int columnCount() const { return sqlite3_column_count(handle()); }
    bool hasColumnsLeft() const { return column_ < columnCount(); }

    /// NULL is 0 or empty, unless an optional is asked for. A string_view lasts until the next row.
    template <class Value = std::int64_t>
    Value take() {
        if constexpr (requires(Value value) { value.has_value(); }) {
            if (sqlite3_column_type(handle(), column_) == SQLITE_NULL) {
                ++column_;
                return {};
            }
            return take<typename Value::value_type>();
        } else if constexpr (std::is_convertible_v<Value, std::string_view>) {
            return Value(takeBytes());
        } else if constexpr (std::is_floating_point_v<Value>) {
            return sqlite3_column_double(handle(), column_++);
        } else {
            return static_cast<Value>(sqlite3_column_int64(handle(), column_++));
        }
    }

    template <class... Values>
    void read(Values&... values) {
        ((values = take<Values>()), ...);
    }

    /// A reference to one of `count` things.
    int takeIndex(std::size_t count) { return takeReference(0, count); }
    /// The same, or -1 for none.
    int takeIndexOrNone(std::size_t count) { return takeReference(-1, count); }

    template <class Enum>
    Enum takeEnum(Enum last) {
        return static_cast<Enum>(takeIndex(static_cast<std::size_t>(last) + 1));
    }

private:
    std::string_view takeBytes();
    int takeReference(int least, std::size_t count);

    int column_ = 0;
};

/// A query for one row by its key, which is asked again and again for as long as a file is open.
/// Each time it may take only the few steps that an index needs.
class Lookup : Rows {
public:
    using Rows::Rows;

    /// The row, or null. It lasts until the next call.
    template <class... Keys>
    Rows* find(const Keys&... keys) {
        constexpr std::int64_t fewSteps = 3;
        reset();
        renewAllowance(fewSteps);
        (bind(keys), ...);
        return next() ? this : nullptr;
    }
};

/// Whether the file starts as a database does. Throws an Error if it cannot be read.
bool isDatabase(const fs::path& path);

} // namespace wg::sql
