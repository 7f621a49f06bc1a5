#include "core/report/table.h"

#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace wg {
namespace {

std::size_t displayWidth(std::string_view text) {
    return std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; });
}

std::string csvField(const Cell::Value& value) {
    if (const auto* number = std::get_if<std::int64_t>(&value)) {
        return std::to_string(*number);
    }
    if (const auto* number = std::get_if<double>(&value)) {
        return fmt::format("{}", *number);
    }
    if (!std::holds_alternative<std::string>(value)) {
        return "";
    }
    const std::string quoted = quotedForCsv(std::get<std::string>(value));
    return quoted.find_first_of(",\";", 1) + 1 == quoted.size()
               ? quoted.substr(1, quoted.size() - 2)
               : quoted;
}

} // namespace

std::string quotedForCsv(std::string_view text) {
    const std::string safe = printable(text);
    std::string quoted = trim(safe).find_first_of("=+-@") == 0 ? "\"'" : "\"";
    for (const char c : safe) {
        quoted += c == '"' ? "\"\"" : std::string(1, c);
    }
    return quoted + '"';
}

Cell textCell(std::string text) {
    return {text, std::move(text)};
}
Cell kernelCell(const std::string& name) {
    return name.empty() ? Cell{} : Cell{name, shortName(name)};
}
Cell idCell(std::int64_t id) {
    return id == 0 ? Cell{} : Cell{id, std::to_string(id)};
}
Cell countCell(std::uint64_t count) {
    return {static_cast<std::int64_t>(count), formatCount(count)};
}
Cell numberCell(double value) {
    return {value, formatNumber(value)};
}
Cell timeCell(double nanoseconds) {
    return {std::int64_t{std::llround(nanoseconds)}, formatTime(nanoseconds)};
}
Cell percentCell(double fraction) {
    return {100 * fraction, formatPercent(fraction)};
}

bool Table::isNumeric(std::size_t column) const {
    return std::ranges::none_of(rows, [&](const auto& row) {
        return std::holds_alternative<std::string>(row[column].value);
    });
}

bool Table::isShown(std::size_t column) const {
    return !columns[column].title.empty() &&
           std::ranges::any_of(rows, [&](const auto& row) { return !row[column].text.empty(); });
}

std::size_t Table::place(std::string_view columnKey) const {
    return std::ranges::find(columns, columnKey, &Column::key) - columns.begin();
}

std::string toText(const Table& table, std::string_view indent) {
    std::vector<std::string> lines(table.rows.size() + 1, std::string(indent));
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
        if (!table.isShown(column)) {
            continue;
        }
        std::vector<std::string> texts{table.columns[column].title};
        for (const auto& row : table.rows) {
            texts.push_back(printable(row[column].text));
        }

        const auto width = displayWidth(std::ranges::max(texts, {}, displayWidth));
        const bool numeric = table.isNumeric(column);
        for (std::size_t i = 0; i < lines.size(); ++i) {
            const std::string padding(width - displayWidth(texts[i]), ' ');
            lines[i] += (numeric ? padding + texts[i] : texts[i] + padding) + "  ";
        }
    }
    std::string text;
    for (const auto& line : lines) {
        text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
    }
    return text;
}

std::string toCsv(const Table& table) {
    std::string text = "table";
    for (const auto& column : table.columns) {
        text += "," + column.key;
    }
    for (const auto& row : table.rows) {
        text += "\n" + table.key;
        for (const auto& cell : row) {
            text += "," + csvField(cell.value);
        }
    }
    return text + "\n";
}

std::string wrapText(std::string_view text, std::string_view indent, std::string_view label) {
    constexpr std::size_t width = 110;
    if (text.empty()) {
        return "";
    }
    const std::string safe = printable(text),
                      hanging = std::string(indent) + std::string(displayWidth(label), ' ');
    std::string wrapped, line = std::string(indent) + std::string(label);
    for (bool first = true; const auto word : split(safe, ' ')) {
        if (!first && displayWidth(line) + 1 + displayWidth(word) > width) {
            wrapped += line + '\n';
            line = hanging;
        } else if (!first) {
            line += ' ';
        }
        line += word;
        first = false;
    }
    return wrapped + line + '\n';
}

} // namespace wg
