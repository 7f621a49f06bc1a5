#include "collector/host/python_code.h"

#include <algorithm>

namespace wg::collector {
namespace {

using Stretches = std::vector<PythonCode::Stretch>;

void appendAsUtf8(std::string& text, std::uint32_t character) {
    // Python keeps a path's bytes that are not UTF-8 as these.
    const bool isEscapedByte = character >= 0xDC80 && character <= 0xDCFF;
    if (character < 0x80 || isEscapedByte) {
        text += static_cast<char>(character);
        return;
    }
    const int following = 1 + int{character >= 0x800} + int{character >= 0x10000};
    text += static_cast<char>(0xFF80 >> following | character >> 6 * following);
    for (int n = following - 1; n >= 0; --n) {
        text += static_cast<char>(0x80 | (character >> 6 * n & 0x3F));
    }
}

/// The length of the str or bytes at `object`, if it is of that type and not absurdly long.
std::optional<std::size_t> lengthOfObject(GuardedMemory& memory, Address object, Address type) {
    constexpr std::size_t longest = 1 << 22;
    const auto length = valueAt<std::size_t>(memory, object + python_offsets::length);
    if (valueAt<Address>(memory, object + python_offsets::type) != type || length > longest) {
        return std::nullopt;
    }
    return length;
}

std::optional<std::string> readPythonText(const PythonRuntime& python, Address object) {
    GuardedMemory memory;
    const auto length = lengthOfObject(memory, object, python.textType());
    const auto state = valueAt<std::uint8_t>(memory, object + python_offsets::textState);
    if (!length || !state) {
        return std::nullopt;
    }
    const std::size_t width = *state >> 2 & 7;
    const bool isCompact = (*state & 0x20) != 0;
    const bool isAscii = (*state & 0x40) != 0;
    const int start = isAscii ? python.layout().asciiText : python.layout().wideText;
    std::string units(*length * width, '\0');
    if (!isCompact || width == 0 || width > 4 ||
        !memory.read(object + start, units.data(), units.size())) {
        return std::nullopt;
    }
    std::string text;
    for (std::size_t at = 0; at < units.size(); at += width) {
        std::uint32_t character = 0;
        std::memcpy(&character, units.data() + at, width);
        appendAsUtf8(text, character);
    }
    return text;
}

/// In 3.10 the table is pairs of bytes: a stretch's length, and the change of line for it.
Stretches decodeLinePairs(std::string_view table, int line) {
    constexpr std::int8_t noLine = -128;
    Stretches stretches;
    std::int64_t start = 0;
    for (std::size_t at = 0; at + 1 < table.size(); at += 2) {
        const auto length = static_cast<std::uint8_t>(table[at]);
        const auto change = static_cast<std::int8_t>(table[at + 1]);
        if (change != noLine) {
            line += change;
            stretches.push_back({start, line});
        }
        start += length;
    }
    return stretches;
}

/// Six bits to a byte, the low ones first, with the sign as the lowest bit of all.
int signedNumberAt(std::string_view table, std::size_t at) {
    std::uint32_t bits = 0;
    for (int shift = 0; at < table.size() && shift < 30; shift += 6, ++at) {
        bits |= (table[at] & 0x3FU) << shift;
        if ((table[at] & 0x40) == 0) {
            break;
        }
    }
    const auto size = static_cast<int>(bits >> 1);
    return (bits & 1) != 0 ? -size : size;
}

/// From 3.11 on, only the first byte of an entry has its top bit set. It holds the entry's form and
/// its number of two-byte instructions. The rest is mostly columns, which we skip.
Stretches decodeLocations(std::string_view table, int line) {
    constexpr int sameLineWithColumns = 10, changeWithoutColumns = 13, noLocation = 15;
    Stretches stretches;
    std::int64_t start = 0;
    for (std::size_t at = 0; at < table.size(); ++at) {
        const auto first = static_cast<std::uint8_t>(table[at]);
        if (first < 0x80) {
            continue;
        }
        const int form = first >> 3 & 15;
        if (form >= changeWithoutColumns && form != noLocation) {
            line += signedNumberAt(table, at + 1);
        } else if (form >= sameLineWithColumns && form != noLocation) {
            line += form - sameLineWithColumns;
        }
        if (form != noLocation && (stretches.empty() || stretches.back().line != line)) {
            stretches.push_back({start, line});
        }
        start += 2 * ((first & 7) + 1);
    }
    return stretches;
}

} // namespace

int PythonCode::lineAt(std::int64_t offset) const {
    const auto after = std::ranges::upper_bound(lines, offset, {}, &Stretch::start);
    return after == lines.begin() ? after->line : std::prev(after)->line;
}

std::optional<PythonCode> readPythonCode(const PythonRuntime& python, Address code) {
    const PythonLayout& at = python.layout();
    GuardedMemory memory;
    const auto field = [&](int offset) {
        return valueAt<Address>(memory, code + offset).value_or(0);
    };
    if (field(python_offsets::type) != python.codeType()) {
        return std::nullopt;
    }
    const int firstLine = valueAt<int>(memory, code + at.firstLine).value_or(0);
    auto function = readPythonText(python, field(at.function));
    auto file = readPythonText(python, field(at.file));
    const Address lineTable = field(at.lineTable);
    std::string table(lengthOfObject(memory, lineTable, python.bytesType()).value_or(0), '\0');
    if (!function || !file ||
        !memory.read(lineTable + python_offsets::bytes, table.data(), table.size())) {
        return std::nullopt;
    }
    const auto decode = at.minor == 10 ? decodeLinePairs : decodeLocations;
    PythonCode read{std::move(*function), std::move(*file), decode(table, firstLine)};
    if (read.lines.empty()) {
        return std::nullopt;
    }
    return read;
}

} // namespace wg::collector
