#include "core/saved/cubin_sections.h"

#include <algorithm>

namespace wg::saved {

std::string_view slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
    return bytes.substr(std::min<std::uint64_t>(offset, bytes.size()), size);
}

std::string_view nameAt(std::string_view strings, std::uint64_t offset) {
    const std::string_view rest = slice(strings, offset, strings.size());
    const std::size_t end = rest.find('\0');
    return end == std::string_view::npos ? std::string_view() : rest.substr(0, end);
}

std::vector<CubinSection> sectionsOf(std::string_view cubin) {
    const auto files = entriesIn<Elf64_Ehdr>(slice(cubin, 0, sizeof(Elf64_Ehdr)));
    if (files.empty() || !cubin.starts_with(ELFMAG)) {
        return {};
    }
    const Elf64_Ehdr& file = files.front();
    std::vector<CubinSection> sections;
    const std::string_view table = slice(cubin, file.e_shoff, file.e_shnum * sizeof(Elf64_Shdr));
    for (const Elf64_Shdr& header : entriesIn<Elf64_Shdr>(table)) {
        sections.push_back({.header = header});
        if (header.sh_type != SHT_NOBITS) {
            sections.back().bytes = slice(cubin, header.sh_offset, header.sh_size);
        }
    }
    if (file.e_shstrndx >= sections.size()) {
        return {};
    }
    for (CubinSection& section : sections) {
        section.name = nameAt(sections[file.e_shstrndx].bytes, section.header.sh_name);
    }
    return sections;
}

} // namespace wg::saved
