#include "core/report/nvprof_table.h"

#include "core/base/text.h"
#include "core/report/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace wg::nvprof {
namespace {

/// nvprof gives each figure this many characters, its unit included.
constexpr int figureWidth = 8;

struct Unit {
    std::string name;
    double size = 1;
};
const std::vector<Unit> timeUnits{{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}};
const std::vector<Unit> sizeUnits{{"B", 1}, {"KB", 1 << 10}, {"MB", 1 << 20}, {"GB", 1 << 30}};

/// The smallest in which the value has at most three digits before the point.
Unit unitFor(double value, const std::vector<Unit>& units) {
    constexpr double roundsToThousand = 999.995;
    auto unit = units.begin();
    while (unit + 1 != units.end() && std::abs(value) >= roundsToThousand * unit->size) {
        ++unit;
    }
    return *unit;
}

/// With as many decimals as fill `width`.
std::string fitted(double value, int width) {
    int decimals = width - 2;
    while (decimals > 0 && std::ssize(fmt::format("{:.{}f}", value, decimals)) > width) {
        --decimals;
    }
    return fmt::format("{:.{}f}", value, decimals);
}

std::string withOwnUnit(double value, const std::vector<Unit>& units) {
    const auto [name, size] = unitFor(value, units);
    if (size == 1) {
        return fmt::format("{:.0f}{}", value, name);
    }
    return fitted(value / size, figureWidth - static_cast<int>(name.size())) + name;
}

double largestIn(const Table& table, std::size_t column) {
    double largest = 0;
    for (const auto& row : table.rows) {
        if (const auto* value = std::get_if<double>(&row[column])) {
            largest = std::max(largest, *value);
        }
    }
    return largest;
}

/// Without a name, each value has its own.
Unit unitOfColumn(const Table& table, std::size_t column, const Style& style) {
    // No larger units than these, so that six decimals keep each nanosecond and each byte.
    constexpr double millisecond = 1e6;
    constexpr double kilobyte = 1024;
    const Field::Kind kind = table.fields[column].kind;
    if (style.timeUnit == "auto") {
        return {};
    }
    if (kind == Field::Percent) {
        return {"%"};
    }
    const double largest = largestIn(table, column);
    if (kind == Field::Time) {
        const auto asked = std::ranges::find(timeUnits, style.timeUnit, &Unit::name);
        if (asked != timeUnits.end()) {
            return *asked;
        }
        return unitFor(std::min(largest, millisecond), timeUnits);
    }
    if (kind == Field::Size && style.csv) {
        return unitFor(std::min(largest, kilobyte), sizeUnits);
    }
    if (kind == Field::Rate && style.csv) {
        Unit unit = unitFor(largest, sizeUnits);
        unit.name += "/s";
        return unit;
    }
    return {};
}

/// For a column whose unit is in its heading.
std::string bareNumber(double number, Field::Kind kind, const Unit& unit, bool csv) {
    if (csv) {
        return fmt::format("{:f}", number / unit.size);
    }
    if (kind == Field::Percent) {
        return fmt::format("{:.2f}", number);
    }
    return fitted(number / unit.size, figureWidth);
}

std::string numberWithUnit(double number, Field::Kind kind, bool csv) {
    switch (kind) {
    case Field::Count: return fmt::format("{:.0f}", number);
    case Field::Percent: return percentText(number, csv);
    case Field::Time: return withOwnUnit(number, timeUnits);
    case Field::Rate: return sizeText(number) + "/s";
    default: return sizeText(number);
    }
}

std::string textOf(const Value& value, Field::Kind kind, const Unit& unit, bool csv) {
    if (const auto* text = std::get_if<std::string>(&value)) {
        if (csv && kind == Field::Text) {
            return quotedForCsv(*text);
        }
        return printable(*text);
    }
    const auto* number = std::get_if<double>(&value);
    if (!number) {
        return csv ? "" : "-";
    }
    if (unit.name.empty()) {
        return numberWithUnit(*number, kind, csv);
    }
    return bareNumber(*number, kind, unit, csv);
}

std::string lineOf(std::vector<std::string> cells, const Table& table, bool csv) {
    if (csv) {
        return join(cells, ",") + '\n';
    }
    for (std::size_t column = 0; column < cells.size(); ++column) {
        cells[column] = fmt::format("{:>{}}", cells[column], table.fields[column].width);
    }
    const std::string line = join(cells, "  ");
    return line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
}

} // namespace

std::string sizeText(double bytes) {
    return withOwnUnit(bytes, sizeUnits);
}

std::string percentText(double percent, bool csv) {
    return fmt::format("{:.{}f}%", percent, csv ? 6 : 2);
}

std::string print(const Table& table, const Style& style) {
    std::vector<Unit> units;
    std::vector<std::string> titles;
    std::vector<std::string> unitNames;
    for (std::size_t column = 0; column < table.fields.size(); ++column) {
        units.push_back(unitOfColumn(table, column, style));
        unitNames.push_back(units.back().name);
        titles.push_back(textOf(table.fields[column].title, Field::Text, {}, style.csv));
    }
    std::string text = lineOf(titles, table, style.csv);
    if (std::ranges::any_of(units, [](const Unit& unit) { return !unit.name.empty(); })) {
        text += lineOf(unitNames, table, style.csv);
    }
    for (const auto& row : table.rows) {
        std::vector<std::string> cells;
        for (std::size_t column = 0; column < units.size(); ++column) {
            cells.push_back(
                textOf(row[column], table.fields[column].kind, units[column], style.csv));
        }
        text += lineOf(std::move(cells), table, style.csv);
    }
    return text;
}

} // namespace wg::nvprof
