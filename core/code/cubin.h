#pragma once

#include "core/code/elf_file.h"
#include "core/code/listing.h"

namespace wg {

/// A module's GPU code, as the driver loaded it.
class Cubin {
public:
    /// `origin` is the program or library that loaded it, if that is known.
    Cubin(std::string bytes, std::string origin)
        : bytes_(std::move(bytes)), origin_(std::move(origin)), elf_(bytes_) {}
    Cubin(const Cubin&) = delete;
    Cubin& operator=(const Cubin&) = delete;

    /// A code section. A function that is not inlined may lie inside its kernel's, at `start`.
    struct Code {
        std::string symbol;
        std::size_t symbolIndex;
        std::string_view bytes;
        std::uint32_t start;
    };
    std::optional<Code> codeOf(std::string_view symbol) const;

    /// The files that the line table names, with the size and time that the compiler saw.
    std::vector<SourceFile> sourceFiles() const;

    bool hasSection(std::string_view name) const { return elf_.section(name).has_value(); }
    const std::string& bytes() const { return bytes_; }
    const std::string& origin() const { return origin_; }

private:
    std::string bytes_, origin_;
    ElfFile elf_;
};

/// nvcc writes a path's bytes past ASCII as \303, and ptxas keeps that, but takes a backslash in
/// the file's own name for a slash.
std::string decodeSourcePath(std::string_view written);

} // namespace wg
