#include "core/exchange/chrome_fields.h"

#include <algorithm>
#include <cmath>

namespace wg::chrome {

Nanoseconds timeOf(const JsonRecord& event, std::string_view key) {
    constexpr double mostMicroseconds = 4e15; // so that the sum of two times fits
    std::string_view text = event.text(key);
    // The whole microseconds and their fraction are read apart, since a double cannot hold both.
    std::int64_t whole = 0;
    const bool isPlainDecimal = text.find_first_of("eE-") == std::string_view::npos;
    if (isPlainDecimal) {
        whole = event.number<std::int64_t>(key, 0, -1);
        text.remove_prefix(std::min(text.find('.'), text.size()));
    }
    double rest = 0;
    std::from_chars(text.data(), text.data() + text.size(), rest);
    const bool isPossible = whole >= 0 && static_cast<double>(whole) <= mostMicroseconds &&
                            std::abs(rest) <= mostMicroseconds;
    if (!isPossible) {
        return noTime;
    }
    return whole * 1000 + std::llround(rest * 1000);
}

std::uint32_t idOf(std::string_view text) {
    constexpr std::string_view streamPrefix = "stream ";
    std::string_view digits = text;
    if (digits.starts_with(streamPrefix)) {
        digits.remove_prefix(streamPrefix.size());
    }
    std::int64_t id = 0;
    const auto parsed = std::from_chars(digits.data(), digits.data() + digits.size(), id);
    if (parsed.ec == std::errc{} || text.empty()) {
        return static_cast<std::uint32_t>(id);
    }
    constexpr int droppedBits = 40; // what is left looks like a thread's id
    return static_cast<std::uint32_t>(std::hash<std::string_view>{}(text) >> droppedBits);
}

TraceBuilder::Place threadOf(const JsonRecord& event) {
    return {.process = idOf(event.text("pid")), .lane = idOf(event.text("tid"))};
}

} // namespace wg::chrome
