#include "core/code/elf_file.h"

#include <gelf.h>

#include <algorithm>
#include <memory>

namespace wg {
namespace {

std::string_view slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
    return offset <= bytes.size() ? bytes.substr(offset, size) : std::string_view{};
}

std::string_view stringAt(std::string_view table, std::uint64_t offset) {
    const auto rest = slice(table, offset, table.size());
    return rest.substr(0, rest.find('\0'));
}

} // namespace

ElfFile::ElfFile(std::string_view bytes) {
    [[maybe_unused]] static const auto version = elf_version(EV_CURRENT);
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size goes with it
    const std::unique_ptr<Elf, decltype(&elf_end)> elf(
        elf_memory(const_cast<char*>(bytes.data()), bytes.size()), elf_end);
    std::size_t count = 0, namesIndex = 0;
    if (!elf || elf_getshdrnum(elf.get(), &count) != 0 ||
        elf_getshdrstrndx(elf.get(), &namesIndex) != 0 || namesIndex >= count) {
        return;
    }

    std::vector<GElf_Shdr> headers(count);
    for (std::size_t i = 0; i < count; ++i) {
        gelf_getshdr(elf_getscn(elf.get(), i), &headers[i]);
    }
    const auto contents = [&](std::size_t i) {
        return i < count && headers[i].sh_type != SHT_NOBITS
                   ? slice(bytes, headers[i].sh_offset, headers[i].sh_size)
                   : std::string_view{};
    };
    for (std::size_t i = 0; i < count; ++i) {
        sections_.push_back({stringAt(contents(namesIndex), headers[i].sh_name), contents(i)});
        if (headers[i].sh_type != SHT_SYMTAB) {
            continue;
        }
        Elf_Data* symbols = elf_getdata(elf_getscn(elf.get(), i), nullptr);
        GElf_Sym symbol{};
        for (int index = 0; gelf_getsym(symbols, index, &symbol); ++index) {
            if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
                symbol.st_shndx < count) {
                functions_.push_back({stringAt(contents(headers[i].sh_link), symbol.st_name),
                                      static_cast<std::size_t>(index), symbol.st_shndx,
                                      symbol.st_value});
            }
        }
    }
}

std::optional<std::string_view> ElfFile::section(std::string_view name) const {
    const auto found = std::ranges::find(sections_, name, &Section::name);
    return found == sections_.end() ? std::nullopt : std::optional(found->bytes);
}

} // namespace wg
