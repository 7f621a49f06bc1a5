#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <numeric>

namespace wg {
namespace {

std::string scaled(double value, double step, std::initializer_list<std::string_view> units) {
    const auto* unit = units.begin();
    for (; std::abs(value) >= step - 0.5 && unit + 1 != units.end(); ++unit) {
        value /= step;
    }
    return fmt::format("{} {}", formatNumber(value), *unit);
}

/// Drops what lies deeper than `depth` levels of template brackets.
std::string foldTemplates(std::string_view name, int depth) {
    std::string folded;
    int level = 0;
    for (const char c : name) {
        if (c == '>' && level > 0) {
            --level;
        }
        if (level <= depth) {
            folded += c;
        }
        if (c == '<' && level++ == depth) {
            folded += "<…";
        }
    }
    for (std::size_t at = 0; (at = folded.find("<<…", at)) != std::string::npos;) {
        folded.erase(at, 1);
    }
    return folded;
}

std::size_t editDistance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char c : a) {
        std::size_t diagonal = row[0]++;
        for (std::size_t j = 1; j <= b.size(); ++j) {
            const std::size_t replaced = diagonal + (c == b[j - 1] ? 0 : 1);
            diagonal = row[j];
            row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
        }
    }
    return row.back();
}

/// The first names among a template's arguments that are no scope and no plain type. In a library's
/// kernels they say what is computed.
std::string tellingArguments(std::string_view name) {
    constexpr std::size_t room = 40;
    constexpr std::string_view dull = " array bool char const double float int lambda long "
                                      "operator short signed true false tuple "
                                      "unsigned void TensorIterator TensorIteratorBase "
                                      "func_wrapper_t gpu_kernel_impl gpu_kernel_impl_nocast "
                                      "TensorListMetadata ";
    const auto inWord = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    std::string kept;
    for (name.remove_prefix(std::min(name.find('<'), name.size())); !name.empty();) {
        const std::string word(name.begin(), std::ranges::find_if_not(name, inWord));
        name.remove_prefix(std::max<std::size_t>(word.size(), 1));
        if (word.empty() || std::isdigit(static_cast<unsigned char>(word.front())) != 0 ||
            name.starts_with("::") || dull.find(' ' + word + ' ') != std::string_view::npos ||
            kept.find(word) != std::string::npos) {
            continue;
        }
        if (kept.size() + word.size() > room) {
            break;
        }
        kept += word + ", ";
    }
    return kept;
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
    return fraction > 0 && fraction < 1e-4 ? "<0.01%" : formatNumber(100 * fraction) + "%";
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
    if (size >= 99.95 && size < 1e18) {
        return (value < 0 ? "-" : "") + formatCount(std::llround(size));
    }
    return fmt::format("{:.3g}", value);
}

std::string formatDim(Dim3 dim) {
    if (dim.z > 1) {
        return fmt::format("{}×{}×{}", dim.x, dim.y, dim.z);
    }
    return dim.y > 1 ? fmt::format("{}×{}", dim.x, dim.y) : std::to_string(dim.x);
}

std::string counted(std::uint64_t count, std::string_view singular, std::string_view plural) {
    if (count == 1) {
        return fmt::format("1 {}", singular);
    }
    return plural.empty() ? fmt::format("{} {}s", formatCount(count), singular)
                          : fmt::format("{} {}", formatCount(count), plural);
}

std::string shortName(std::string_view demangled) {
    constexpr std::size_t considered = 1 << 16; // the steps below are quadratic
    std::string name(demangled.substr(0, considered));
    constexpr std::string_view anonymous = "(anonymous namespace)::";
    for (std::size_t at = 0; (at = name.find(anonymous, at)) != std::string::npos;) {
        name.erase(at, anonymous.size());
    }
    if (name.starts_with("void ")) {
        name.erase(0, 5);
    }
    if (name.ends_with(')')) {
        int level = 0;
        for (auto at = name.size() - 1; at > 0; --at) {
            level += name[at] == ')' ? 1 : name[at] == '(' ? -1 : 0;
            if (level == 0) {
                name.resize(at);
                break;
            }
        }
    }
    constexpr std::size_t readable = 60;
    constexpr std::size_t longest = 84;
    const std::string telling = name.size() > readable ? tellingArguments(name) : "";
    for (int depth = 2; depth >= 0 && name.size() > readable; --depth) {
        name = foldTemplates(name, depth);
    }
    if (const auto fold = name.find("<…>"); fold != std::string::npos && fold == name.find('<')) {
        name.insert(fold + 1, telling);
    }
    if (name.size() > longest && name.find_first_of("<…") >= longest) {
        name = name.substr(0, longest) + "…";
    }
    return name;
}

std::string printable(std::string_view text) {
    std::string result;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const auto c = static_cast<unsigned char>(text[i]);
        const auto next = i + 1 < text.size() ? static_cast<unsigned char>(text[i + 1]) : 0;
        if (c == 0xC2 && next >= 0x80 && next <= 0x9F) {
            result += fmt::format("\\u{:04x}", static_cast<unsigned char>(text[++i]));
        } else if (c == '\t') {
            result += "    ";
        } else if (c < 0x20 || c == 0x7F) {
            result += fmt::format("\\x{:02x}", c);
        } else {
            result += text[i];
        }
    }
    return result;
}

std::string shellJoin(const std::vector<std::string>& words) {
    constexpr std::string_view plain =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%";
    std::vector<std::string> quoted;
    for (const auto& word : words) {
        std::string text;
        for (const char c : word) {
            text += c == '\'' ? "'\\''" : std::string(1, c);
        }
        quoted.push_back(!word.empty() && word.find_first_not_of(plain) == std::string::npos
                             ? word
                             : "'" + text + "'");
    }
    return join(quoted, " ");
}

std::vector<std::string_view> splitLines(std::string_view text) {
    if (text.starts_with("\xEF\xBB\xBF")) {
        text.remove_prefix(3);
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
    const auto first = text.find_first_not_of(" \t\r\n");
    return first == std::string_view::npos
               ? std::string_view{}
               : text.substr(first, text.find_last_not_of(" \t\r\n") - first + 1);
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
    std::string text;
    for (const auto& part : parts) {
        text.append(&part == parts.data() ? "" : separator).append(part);
    }
    return text;
}

std::vector<std::string>
similarNames(std::string_view name, const std::vector<std::string>& candidates, std::size_t limit) {
    name = name.substr(0, 200);
    std::vector<std::pair<std::size_t, std::string>> ranked;
    for (const auto& candidate : candidates) {
        const auto distance = editDistance(name, candidate);
        const bool contains = candidate.find(name) != std::string::npos;
        if (contains || distance <= std::max<std::size_t>(2, name.size() / 2)) {
            ranked.emplace_back(contains ? distance / 4 : distance, candidate);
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
