// The ELF tables of a cubin, read so that a damaged one gives less and never more than it holds.
#pragma once

#include <cstdint>
#include <elf.h>
#include <string_view>
#include <vector>

namespace wg::saved {

/// As much of the range as there is.
std::string_view slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size);

/// The entries of a table that are whole.
template <class Entry>
std::vector<Entry> entriesIn(std::string_view table) {
    std::vector<Entry> entries(table.size() / sizeof(Entry));
    table.copy(reinterpret_cast<char*>(entries.data()), entries.size() * sizeof(Entry));
    return entries;
}

/// Empty unless it ends within the table.
std::string_view nameAt(std::string_view strings, std::uint64_t offset);

struct CubinSection {
    Elf64_Shdr header;
    std::string_view name, bytes;
};

std::vector<CubinSection> sectionsOf(std::string_view cubin);

} // namespace wg::saved
