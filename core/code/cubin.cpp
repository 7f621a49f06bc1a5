#include "core/code/cubin.h"

#include <algorithm>
#include <bit>

namespace wg {
namespace {

/// Removes a string and its ending zero from the front of `bytes`.
std::string_view takeString(std::string_view& bytes) {
    const auto text = bytes.substr(0, bytes.find('\0'));
    bytes.remove_prefix(std::min(bytes.size(), text.size() + 1));
    return text;
}

/// Removes a DWARF number from the front of `bytes`: 7 bits in each byte, the lowest first, with
/// the top bit set in all but the last.
std::uint64_t takeLeb128(std::string_view& bytes) {
    std::uint64_t value = 0;
    for (int shift = 0; !bytes.empty() && shift < 64; shift += 7) {
        const auto byte = static_cast<unsigned char>(bytes.front());
        bytes.remove_prefix(1);
        value |= std::uint64_t{byte & 0x7FU} << shift;
        if (byte < 0x80) {
            break;
        }
    }
    return value;
}

/// The file table of one DWARF 2 line program. libdw refuses NVIDIA's extensions that follow it.
void readFileTable(std::string_view unit, std::vector<SourceFile>& files) {
    constexpr std::uint16_t newestKnownVersion = 3; // version 4 added a field to the header
    constexpr std::size_t opcodeBaseAt = 10;        // the number of opcodes, whose lengths follow
    const std::size_t tablesAt = opcodeBaseAt + numberAt<std::uint8_t>(unit, opcodeBaseAt);
    if (numberAt<std::uint16_t>(unit, 0) > newestKnownVersion || tablesAt >= unit.size()) {
        return;
    }
    unit.remove_prefix(tablesAt);
    std::vector<std::string_view> folders;
    for (auto folder = takeString(unit); !folder.empty(); folder = takeString(unit)) {
        folders.push_back(folder);
    }
    for (auto name = takeString(unit); !name.empty(); name = takeString(unit)) {
        SourceFile& file = files.emplace_back();
        const auto folder = takeLeb128(unit);
        file.compiledTime = static_cast<std::int64_t>(takeLeb128(unit));
        file.compiledSize = takeLeb128(unit);
        if (folder > 0 && folder <= folders.size() && !name.starts_with('/')) {
            file.path = std::string(folders[folder - 1]) + "/";
        }
        file.path = decodeSourcePath(file.path.append(name));
    }
}

constexpr std::size_t octalDigits = 3;

/// The byte that the text's first three characters spell, if they are octal digits.
std::optional<unsigned char> octalByte(std::string_view text) {
    const auto isOctal = [](char c) { return c >= '0' && c <= '7'; };
    const std::string digits(text.substr(0, octalDigits));
    if (digits.size() < octalDigits || !std::ranges::all_of(digits, isOctal)) {
        return std::nullopt;
    }
    return static_cast<unsigned char>(std::stoi(digits, nullptr, 8));
}

/// How many bytes a UTF-8 character lacks after this one. Its first byte tells its length by the
/// number of leading ones.
int awaitedAfter(unsigned char byte, int awaitedBefore) {
    const int length = std::countl_one(byte);
    if (length >= 2) {
        return length - 1;
    }
    return awaitedBefore - 1;
}

} // namespace

std::string decodeSourcePath(std::string_view written) {
    std::string path;
    int awaited = 0; // the bytes that a UTF-8 character still lacks
    while (!written.empty()) {
        // A slash in the middle of a character can only be a backslash that ptxas has changed.
        const bool mayEscape = written.front() == '\\' || (written.front() == '/' && awaited > 0);
        const auto byte = octalByte(written.substr(1));
        if (mayEscape && byte) {
            awaited = awaitedAfter(*byte, awaited);
            path += static_cast<char>(*byte);
            written.remove_prefix(1 + octalDigits);
        } else {
            awaited = 0;
            path += written.front();
            written.remove_prefix(1);
        }
    }
    return path;
}

std::optional<Cubin::Code> Cubin::codeOf(std::string_view symbol) const {
    const auto& functions = elf_.functions();
    const auto named = std::ranges::find(functions, symbol, &ElfFile::Symbol::name);
    if (named == functions.end()) {
        return std::nullopt;
    }
    const auto owner = std::ranges::find_if(functions, [&](const auto& other) {
        return other.section == named->section && other.value == 0;
    });
    if (owner == functions.end()) {
        return std::nullopt;
    }
    return Code{.symbol = std::string(owner->name),
                .symbolIndex = owner->index,
                .bytes = elf_.sections()[named->section].bytes,
                .start = static_cast<std::uint32_t>(named->value)};
}

std::vector<SourceFile> Cubin::sourceFiles() const {
    std::vector<SourceFile> files;
    constexpr std::size_t lengthBytes = sizeof(std::uint32_t); // each unit begins with its length
    std::string_view units = elf_.section(".debug_line").value_or("");
    while (units.size() > lengthBytes) {
        const auto unit = units.substr(lengthBytes, numberAt<std::uint32_t>(units, 0));
        readFileTable(unit, files);
        units.remove_prefix(lengthBytes + unit.size());
    }
    return files;
}

} // namespace wg
