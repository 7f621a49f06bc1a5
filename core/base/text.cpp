#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <numeric>

namespace wg {
namespace {

/// In the first of the units, each `step` times the one before, in which it rounds to under `step`.
std::string scaled(double value, double step, std::initializer_list<std::string_view> units) {
    const auto* unit = units.begin();
    while (std::abs(value) >= step - 0.5 && unit + 1 != units.end()) {
        value /= step;
        ++unit;
    }
    return fmt::format("{} {}", formatNumber(value), *unit);
}

/// Levenshtein's distance, keeping one row of its table.
std::size_t editDistance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char c : a) {
        std::size_t diagonal = row[0];
        ++row[0];
        for (std::size_t j = 1; j <= b.size(); ++j) {
            const std::size_t bySubstitution = diagonal + (c == b[j - 1] ? 0 : 1);
            diagonal = row[j];
            row[j] = std::min({bySubstitution, row[j] + 1, row[j - 1] + 1});
        }
    }
    return row.back();
}

std::string shellQuoted(const std::string& word) {
    constexpr std::string_view plain =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%";
    if (!word.empty() && word.find_first_not_of(plain) == std::string::npos) {
        return word;
    }
    return "'" + replaced(word, "'", R"('\'')") + "'";
}

} // namespace

std::string formatTime(double nanoseconds) {
    return scaled(nanoseconds, 1000, {"ns", "µs", "ms", "s"});
}
std::string formatDate(Nanoseconds since1970) {
    const std::time_t seconds = since1970 / 1'000'000'000;
    std::tm utc{};
    std::string text(32, '\0');
    text.resize(std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&seconds, &utc)));
    return text;
}

std::string formatBytes(double bytes) {
    return scaled(bytes, 1024, {"B", "KiB", "MiB", "GiB", "TiB"});
}
std::string formatRate(double bytesPerSecond) {
    return scaled(bytesPerSecond, 1000, {"B/s", "kB/s", "MB/s", "GB/s", "TB/s"});
}
std::string formatPercent(double fraction) {
    constexpr double smallestShown = 0.0001;
    if (fraction > 0 && fraction < smallestShown) {
        return "<0.01%";
    }
    return formatNumber(100 * fraction) + "%";
}

std::string formatCount(std::uint64_t count) {
    std::string digits = std::to_string(count);
    for (auto at = std::ssize(digits) - 3; at > 0; at -= 3) {
        digits.insert(at, ",");
    }
    return digits;
}

std::string formatNumber(double value) {
    const double size = std::abs(value);
    constexpr double roundsToThreeDigits = 99.95;
    constexpr double largestInteger = 1e18; // that llround() can return
    if (size >= roundsToThreeDigits && size < largestInteger) {
        return (value < 0 ? "-" : "") + formatCount(std::llround(size));
    }
    return fmt::format("{:.3g}", value);
}

std::string formatDim(Dim3 dim) {
    if (dim.z > 1) {
        return fmt::format("{}×{}×{}", dim.x, dim.y, dim.z);
    }
    if (dim.y > 1) {
        return fmt::format("{}×{}", dim.x, dim.y);
    }
    return std::to_string(dim.x);
}

std::string counted(std::uint64_t count, std::string_view singular, std::string_view plural) {
    if (count == 1) {
        return fmt::format("1 {}", singular);
    }
    if (plural.empty()) {
        return fmt::format("{} {}s", formatCount(count), singular);
    }
    return fmt::format("{} {}", formatCount(count), plural);
}

std::string shellJoin(const std::vector<std::string>& words) {
    std::vector<std::string> quoted;
    for (const auto& word : words) {
        quoted.push_back(shellQuoted(word));
    }
    return join(quoted, " ");
}

std::vector<std::string_view> splitLines(std::string_view text) {
    constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";
    if (text.starts_with(byteOrderMark)) {
        text.remove_prefix(byteOrderMark.size());
    }
    auto lines = split(text, '\n');
    if (lines.back().empty()) {
        lines.pop_back();
    }
    for (auto& line : lines) {
        if (line.ends_with('\r')) {
            line.remove_suffix(1);
        }
    }
    return lines;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> parts;
    for (auto end = text.find(separator); end != std::string_view::npos;
         end = text.find(separator)) {
        parts.push_back(text.substr(0, end));
        text.remove_prefix(end + 1);
    }
    parts.push_back(text);
    return parts;
}

std::string_view trim(std::string_view text) {
    constexpr std::string_view spaces = " \t\r\n";
    const auto first = text.find_first_not_of(spaces);
    if (first == std::string_view::npos) {
        return {};
    }
    return text.substr(first, text.find_last_not_of(spaces) - first + 1);
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
    std::string text;
    for (std::size_t i = 0; i < parts.size(); ++i) {
        if (i > 0) {
            text += separator;
        }
        text += parts[i];
    }
    return text;
}

std::string replaced(std::string_view text, std::string_view part, std::string_view replacement) {
    std::string result;
    for (auto at = text.find(part); at != std::string_view::npos; at = text.find(part)) {
        result.append(text.substr(0, at)).append(replacement);
        text.remove_prefix(at + part.size());
    }
    return result.append(text);
}

std::string lowerCase(std::string_view text) {
    std::string result(text);
    for (char& c : result) {
        if (c >= 'A' && c <= 'Z') {
            c = static_cast<char>(c - 'A' + 'a');
        }
    }
    return result;
}

std::vector<std::string>
similarNames(std::string_view name, const std::vector<std::string>& candidates, std::size_t limit) {
    constexpr std::size_t consideredBytes = 200; // the distance is quadratic
    constexpr std::size_t containmentBonus = 4;  // a part of a name is a better clue than a slip
    name = name.substr(0, consideredBytes);
    const std::size_t mostSlips = std::max<std::size_t>(2, name.size() / 2);
    std::vector<std::pair<std::size_t, std::string>> ranked;
    for (const auto& candidate : candidates) {
        const auto distance = editDistance(name, candidate);
        if (candidate.find(name) != std::string::npos) {
            ranked.emplace_back(distance / containmentBonus, candidate);
        } else if (distance <= mostSlips) {
            ranked.emplace_back(distance, candidate);
        }
    }
    std::ranges::sort(ranked);
    std::vector<std::string> best;
    for (std::size_t i = 0; i < std::min(limit, ranked.size()); ++i) {
        best.push_back(ranked[i].second);
    }
    return best;
}

} // namespace wg
