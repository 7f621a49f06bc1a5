#include "core/report/nvprof_table.h"

#include "core/base/text.h"
#include "core/report/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace wg::nvprof {
namespace {

struct Unit {
    std::string name;
    double size = 1;
};
const std::vector<Unit> timeUnits{{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}},
    sizeUnits{{"B", 1}, {"KB", 1 << 10}, {"MB", 1 << 20}, {"GB", 1 << 30}};

Unit unitFor(double value, const std::vector<Unit>& units) {
    auto unit = units.begin();
    while (unit + 1 != units.end() && std::abs(value) >= 999.995 * unit->size) {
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
    return (size == 1 ? fmt::format("{:.0f}", value)
                      : fitted(value / size, 8 - static_cast<int>(name.size()))) +
           name;
}

/// Without a name, each value has its own.
Unit unitOfColumn(const Table& table, std::size_t column, const Style& style) {
    const Field::Kind kind = table.fields[column].kind;
    if (style.timeUnit == "auto" || kind == Field::Text || kind == Field::Count) {
        return {};
    }
    if (kind == Field::Percent) {
        return {"%"};
    }
    double largest = 0;
    for (const auto& row : table.rows) {
        if (const auto* value = std::get_if<double>(&row[column])) {
            largest = std::max(largest, *value);
        }
    }
    if (kind != Field::Time) {
        const Unit unit =
            unitFor(kind == Field::Size ? std::min(largest, 1024.0) : largest, sizeUnits);
        return style.csv ? Unit{unit.name + (kind == Field::Rate ? "/s" : ""), unit.size} : Unit{};
    }
    const auto asked = std::ranges::find(timeUnits, style.timeUnit, &Unit::name);
    return asked != timeUnits.end()
               ? *asked
               : unitFor(std::min(largest, 1e6), timeUnits); // six decimals keep each ns
}

std::string textOf(const Value& value, Field::Kind kind, const Unit& unit, bool csv) {
    if (const auto* text = std::get_if<std::string>(&value)) {
        return csv && kind == Field::Text ? quotedForCsv(*text) : printable(*text);
    }
    if (!std::holds_alternative<double>(value)) {
        return csv ? "" : "-";
    }
    const double number = std::get<double>(value);
    if (kind == Field::Count) {
        return fmt::format("{:.0f}", number);
    }
    if (kind == Field::Percent && !csv) {
        return fmt::format("{:.2f}{}", number, unit.name.empty() ? "%" : "");
    }
    if (!unit.name.empty()) {
        return csv ? fmt::format("{:f}", number / unit.size) : fitted(number / unit.size, 8);
    }
    if (kind == Field::Percent) {
        return fmt::format("{:f}%", number);
    }
    return kind == Field::Time ? withOwnUnit(number, timeUnits)
                               : sizeText(number) + (kind == Field::Rate ? "/s" : "");
}

} // namespace

std::string sizeText(double bytes) {
    return withOwnUnit(bytes, sizeUnits);
}

std::string print(const Table& table, const Style& style) {
    std::vector<Unit> units;
    for (std::size_t column = 0; column < table.fields.size(); ++column) {
        units.push_back(unitOfColumn(table, column, style));
    }
    std::string text;
    const auto addLine = [&](const auto& cellAt) {
        for (std::size_t column = 0; column < units.size(); ++column) {
            text += fmt::format("{}{:>{}}",
                                column == 0 ? ""
                                : style.csv ? ","
                                            : "  ",
                                cellAt(column), style.csv ? 0 : table.fields[column].width);
        }
        text.erase(text.find_last_not_of(' ') + 1);
        text += '\n';
    };
    addLine([&](std::size_t column) {
        return textOf(table.fields[column].title, Field::Text, {}, style.csv);
    });
    if (std::ranges::any_of(units, [](const Unit& unit) { return !unit.name.empty(); })) {
        addLine([&](std::size_t column) { return units[column].name; });
    }
    for (const auto& row : table.rows) {
        addLine([&](std::size_t column) {
            return textOf(row[column], table.fields[column].kind, units[column], style.csv);
        });
    }
    return text;
}

} // namespace wg::nvprof
