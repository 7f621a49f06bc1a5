// A table as nvprof prints it, for the scripts that read those.
#pragma once

#include <string>
#include <variant>
#include <vector>

namespace wg::nvprof {

struct Style {
    bool csv = false;
    /// s, ms, us or ns; "col" for one in each column; "auto" for one for each value.
    std::string timeUnit;
};

struct Field {
    enum Kind { Text, Count, Percent, Time, Size, Rate };
    std::string title;
    /// Of a column that is aligned to the right; 0 for the last, which is aligned to the left.
    int width = 0;
    Kind kind = Text;
};

/// Nanoseconds, bytes, or bytes a second. A text in a column of numbers is printed as it is, and
/// never quoted.
using Value = std::variant<std::monostate, double, std::string>;

struct Table {
    std::vector<Field> fields;
    std::vector<std::vector<Value>> rows;
};

std::string print(const Table& table, const Style& style);

/// Five digits and a unit in steps of 1024, as in "4.0000KB".
std::string sizeText(double bytes);

/// Two decimals, or six in CSV, and the sign.
std::string percentText(double percent, bool csv);

} // namespace wg::nvprof
