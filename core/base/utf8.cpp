// Names, paths and sources are bytes in any encoding. What Warpglass writes is always UTF-8.
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

namespace wg {
namespace {

constexpr int bitsInContinuation = 6;
constexpr unsigned continuationMask = 0x3F;
constexpr std::size_t longestCharacter = 4;

bool isContinuation(char byte) {
    return (byte & 0xC0) == 0x80;
}

struct Character {
    char32_t codePoint = 0;
    std::size_t bytes = 1;
    bool isUtf8 = false; ///< Otherwise it is one byte, read as Latin-1.
};

/// The first character of a text that is not empty, by the rules of RFC 3629.
Character firstCharacter(std::string_view text) {
    const auto lead = static_cast<unsigned char>(text.front());
    const Character asLatin1{.codePoint = lead};
    const auto bytes = static_cast<std::size_t>(std::countl_one(lead));
    if (bytes == 0) {
        return {.codePoint = lead, .isUtf8 = true};
    }
    if (bytes == 1 || bytes > std::min(longestCharacter, text.size())) {
        return asLatin1;
    }
    char32_t codePoint = lead & (0x7FU >> bytes);
    for (const char byte : text.substr(1, bytes - 1)) {
        if (!isContinuation(byte)) {
            return asLatin1;
        }
        codePoint = codePoint << bitsInContinuation | (byte & continuationMask);
    }
    constexpr std::array<char32_t, longestCharacter + 1> firstOfLength{0, 0, 0x80, 0x800, 0x10000};
    constexpr char32_t lastCodePoint = 0x10FFFF;
    const bool isSurrogate = codePoint >= 0xD800 && codePoint <= 0xDFFF;
    if (codePoint < firstOfLength.at(bytes) || codePoint > lastCodePoint || isSurrogate) {
        return asLatin1;
    }
    return {.codePoint = codePoint, .bytes = bytes, .isUtf8 = true};
}

/// `text` starts with the character.
void appendAsUtf8(std::string& result, const Character& character, std::string_view text) {
    if (character.isUtf8) {
        result.append(text.data(), character.bytes);
    } else {
        result += encodeUtf8(character.codePoint);
    }
}

bool isAsciiControl(char32_t codePoint) {
    return codePoint < 0x20 || codePoint == 0x7F;
}

/// The second set of control characters, and the two code points that XML forbids.
bool isOtherControl(char32_t codePoint) {
    return (codePoint >= 0x80 && codePoint <= 0x9F) || codePoint == 0xFFFE || codePoint == 0xFFFF;
}

} // namespace

std::string encodeUtf8(char32_t codePoint) {
    const auto continuation = [](char32_t bits) {
        return static_cast<char>(0x80 | (bits & continuationMask));
    };
    if (codePoint < 0x80) {
        return {static_cast<char>(codePoint)};
    }
    if (codePoint < 0x800) {
        return {static_cast<char>(0xC0 | codePoint >> bitsInContinuation), continuation(codePoint)};
    }
    return {static_cast<char>(0xE0 | codePoint >> (2 * bitsInContinuation)),
            continuation(codePoint >> bitsInContinuation), continuation(codePoint)};
}

std::string validUtf8(std::string_view bytes) {
    std::string result;
    result.reserve(bytes.size());
    while (!bytes.empty()) {
        const Character character = firstCharacter(bytes);
        appendAsUtf8(result, character, bytes);
        bytes.remove_prefix(character.bytes);
    }
    return result;
}

std::string_view firstBytes(std::string_view text, std::size_t bytes) {
    if (text.size() <= bytes) {
        return text;
    }
    std::size_t end = 0;
    while (true) {
        const std::size_t next = end + firstCharacter(text.substr(end)).bytes;
        if (next > bytes) {
            return text.substr(0, end);
        }
        end = next;
    }
}

std::size_t characterCount(std::string_view text) {
    return text.size() - std::ranges::count_if(text, isContinuation);
}

std::string printable(std::string_view text) {
    std::string result;
    result.reserve(text.size());
    while (!text.empty()) {
        const Character character = firstCharacter(text);
        const auto number = static_cast<std::uint32_t>(character.codePoint);
        if (character.codePoint == '\t') {
            result += "    ";
        } else if (isAsciiControl(character.codePoint)) {
            result += fmt::format("\\x{:02x}", number);
        } else if (isOtherControl(character.codePoint)) {
            result += fmt::format("\\u{:04x}", number);
        } else {
            appendAsUtf8(result, character, text);
        }
        text.remove_prefix(character.bytes);
    }
    return result;
}

} // namespace wg
