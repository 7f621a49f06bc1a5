// Owners of SQLite's handles. Whatever goes wrong is thrown as a Failure.
#pragma once

#include "core/base/files.h"

#include <sqlite3.h>

#include <memory>
#include <stdexcept>

namespace wg::sql {

struct Failure : std::runtime_error {
    using runtime_error::runtime_error;
};

/// For one thread at a time. The file may come from a stranger, so its schema is not trusted. Its
/// pages may refer to each other so that a table never ends, so reading fails past the work that a
/// sound file of its size could take.
class Database {
public:
    enum Access { Read = SQLITE_OPEN_READONLY, Write = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE };
    Database(const fs::path& path, Access access);

    void exec(const std::string& statements) const;
    /// The first column of the first row, or 0.
    std::int64_t number(const std::string& query) const;
    /// Not a view, a virtual table or one with computed columns: reading those runs what the file
    /// says.
    bool hasPlainTable(std::string_view name) const;
    fs::path path() const { return sqlite3_db_filename(handle(), "main"); }
    sqlite3* handle() const { return handle_.get(); }

private:
    friend class Statement;
    struct Allowance {
        std::int64_t bytes = INT64_MAX; ///< For each statement.
        std::int64_t steps = 0;         ///< Thousands of SQLite's instructions, for all statements.
    };
    std::unique_ptr<Allowance> allowance_ = std::make_unique<Allowance>();
    std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_{nullptr, sqlite3_close};
};

class Statement {
protected:
    Statement(const Database& database, const std::string& text);
    /// Whether there is a row.
    bool step();
    void spend(std::int64_t bytes);
    sqlite3_stmt* handle() const { return handle_.get(); }

private:
    std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_{nullptr, sqlite3_finalize};
    std::int64_t bytesLeft_;
};

struct Blob {
    std::string_view bytes;
};

/// Inserts rows of `columns` values into a table.
class Inserter : Statement {
public:
    Inserter(Database& database, std::string_view table, int columns, int rows = 1);

    template <class... Values>
    void operator()(const Values&... values) {
        (bind(values), ...);
        run();
    }

    template <class Value>
    void bind(const Value& value) {
        if constexpr (requires { value.has_value(); }) {
            value ? bind(*value) : static_cast<void>(sqlite3_bind_null(handle(), ++bound_));
        } else if constexpr (std::is_same_v<Value, Blob>) {
            bindBytes(value.bytes, false);
        } else if constexpr (std::is_integral_v<Value> || std::is_enum_v<Value>) {
            sqlite3_bind_int64(handle(), ++bound_, static_cast<std::int64_t>(value));
        } else if constexpr (std::is_floating_point_v<Value>) {
            sqlite3_bind_double(handle(), ++bound_, value);
        } else {
            bindBytes(value, true);
        }
    }

    void run();

private:
    void bindBytes(std::string_view bytes, bool isText);

    int bound_ = 0;
};

/// Steps through a query's rows, and reads their columns from left to right.
class Rows : Statement {
public:
    Rows(const Database& database, const std::string& query) : Statement(database, query) {}

    bool next() {
        column_ = 0;
        return step();
    }
    bool hasColumnsLeft() const { return column_ < sqlite3_column_count(handle()); }

    /// NULL is 0 or empty, unless an optional is asked for. A string_view lasts until the next row.
    template <class Value = std::int64_t>
    Value take() {
        if constexpr (requires(Value value) { value.has_value(); }) {
            return sqlite3_column_type(handle(), column_) == SQLITE_NULL
                       ? (++column_, Value{})
                       : Value(take<typename Value::value_type>());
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

    /// A reference to one of `count` things, or to none (-1) if that is allowed.
    int takeIndex(std::size_t count, bool optional = false) {
        const auto index = take();
        expect(index >= (optional ? -1 : 0) && index < static_cast<std::int64_t>(count),
               "a row refers to one that is missing");
        return static_cast<int>(index);
    }

    template <class Enum>
    Enum takeEnum(Enum last) {
        return static_cast<Enum>(takeIndex(static_cast<std::size_t>(last) + 1));
    }

    static void expect(bool condition, const char* otherwise) {
        if (!condition) {
            throw Failure(otherwise);
        }
    }

private:
    std::string_view takeBytes();

    int column_ = 0;
};

/// Whether the file starts as a database does. Throws an Error if it cannot be read.
bool isDatabase(const fs::path& path);

} // namespace wg::sql
