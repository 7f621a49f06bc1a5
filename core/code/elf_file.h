#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>
#include <vector>

namespace wg {

/// The sections and functions of an ELF file, as views into its bytes. Other bytes give an empty
/// file.
class ElfFile {
public:
    explicit ElfFile(std::string_view bytes);

    struct Section {
        std::string_view name, bytes;
    };
    struct Symbol {
        std::string_view name;
        std::size_t index, section;
        std::uint64_t value;
    };

    std::optional<std::string_view> section(std::string_view name) const;
    const std::vector<Section>& sections() const { return sections_; }
    const std::vector<Symbol>& functions() const { return functions_; }

private:
    std::vector<Section> sections_;
    std::vector<Symbol> functions_;
};

/// The little-endian number at `offset`, or 0 past the end.
template <class Number>
Number numberAt(std::string_view bytes, std::size_t offset) {
    Number value = 0;
    if (offset <= bytes.size() && bytes.size() - offset >= sizeof value) {
        std::memcpy(&value, bytes.data() + offset, sizeof value);
    }
    return value;
}

} // namespace wg
