#include "core/saved/callee_folding.h"

#include "core/saved/cubin_contents.h"
#include "core/saved/cubin_sections.h"

#include <algorithm>
#include <cstring>

namespace wg::saved {
namespace {

constexpr std::size_t codeAlignment = 128;
/// The relocation of a CALL.ABS instruction's target.
constexpr std::uint32_t callRelocation = 75;

template <class Entry>
std::string_view bytesOfEntries(const std::vector<Entry>& entries) {
    return {reinterpret_cast<const char*>(entries.data()), entries.size() * sizeof(Entry)};
}

std::uint64_t appendAligned(std::string& to, std::string_view bytes) {
    const std::size_t start = (to.size() + codeAlignment - 1) / codeAlignment * codeAlignment;
    to.resize(start);
    to += bytes;
    return start;
}

void redirect(Elf64_Rela& relocation, std::uint32_t kernel, std::uint64_t startOfCopy) {
    relocation.r_info = ELF64_R_INFO(kernel, ELF64_R_TYPE(relocation.r_info));
    relocation.r_addend += static_cast<std::int64_t>(startOfCopy);
}

/// What grows is written anew at the end of the file, so nothing else moves.
class CalleeFolder {
public:
    explicit CalleeFolder(std::string_view cubin)
        : cubin_(cubin), contents_(cubin), sections_(sectionsOf(cubin)),
          folded_{std::string(cubin)} {
        for (const CubinSection& section : sections_) {
            headers_.push_back(section.header);
            if (section.header.sh_type == SHT_SYMTAB && section.header.sh_link < sections_.size()) {
                symbolsOffset_ = section.header.sh_offset;
                symbols_ = entriesIn<Elf64_Sym>(section.bytes);
                names_ = sections_[section.header.sh_link].bytes;
            }
        }
    }

    void fold(const std::string& kernel) {
        std::vector<std::string_view> functions = contents_.calleesOf(kernel);
        if (functions.empty()) {
            return;
        }
        functions.insert(functions.begin(), kernel);
        std::string code;
        Starts starts;
        FoldedLayout layout;
        for (const std::string_view function : functions) {
            const auto symbol = symbolOf(function);
            if (!symbol || tableOf(*symbol, SHT_REL)) {
                return; // such a table keeps its addends in the instructions
            }
            starts[*symbol] = appendAligned(code, sections_[symbols_[*symbol].st_shndx].bytes);
            layout[starts[*symbol]] = function;
        }
        const std::uint32_t own = symbolOf(kernel).value_or(0);
        const auto table = tableOf(own, SHT_RELA);
        if (!table) {
            return;
        }
        replace(symbols_[own].st_shndx, code);
        replace(*table, bytesOfEntries(relocationsOf(starts, own)));
        symbols_[own].st_size = code.size();
        if (contents_.callsThroughPointer(kernel)) {
            redirectSlots(starts, own);
        }
        folded_.layouts[kernel] = std::move(layout);
    }

    /// The driver takes the end of the last table for the end of the file.
    std::optional<FoldedCubin> finish() && {
        if (folded_.layouts.empty()) {
            return std::nullopt;
        }
        std::string& bytes = folded_.bytes;
        const std::string_view symbols = bytesOfEntries(symbols_);
        bytes.replace(symbolsOffset_, symbols.size(), symbols);
        Elf64_Ehdr file = entriesIn<Elf64_Ehdr>(slice(cubin_, 0, sizeof file)).front();
        const auto segments = slice(cubin_, file.e_phoff, file.e_phnum * sizeof(Elf64_Phdr));
        file.e_shoff = appendAligned(bytes, bytesOfEntries(headers_));
        file.e_phoff = bytes.size();
        bytes += segments;
        std::memcpy(bytes.data(), &file, sizeof file);
        return std::move(folded_);
    }

private:
    /// Where each function lies in the kernel's longer code, by the index of its symbol.
    using Starts = std::map<std::uint32_t, std::uint64_t>;

    /// Of a function that begins a section.
    std::optional<std::uint32_t> symbolOf(std::string_view function) const {
        const auto found = std::ranges::find_if(symbols_, [&](const Elf64_Sym& symbol) {
            return ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_value == 0 &&
                   symbol.st_shndx < sections_.size() && nameAt(names_, symbol.st_name) == function;
        });
        if (found == symbols_.end()) {
            return std::nullopt;
        }
        return found - symbols_.begin();
    }

    /// The section with a function's relocations of this type.
    std::optional<std::size_t> tableOf(std::uint32_t symbol, std::uint32_t type) const {
        const auto found = std::ranges::find_if(sections_, [&](const CubinSection& section) {
            return section.header.sh_type == type && !section.bytes.empty() &&
                   section.header.sh_info == symbols_[symbol].st_shndx;
        });
        if (found == sections_.end()) {
            return std::nullopt;
        }
        return found - sections_.begin();
    }

    /// Calls and their return addresses go to the copies. A function's address that is taken as a
    /// value stays that of the original.
    std::vector<Elf64_Rela> relocationsOf(const Starts& starts, std::uint32_t kernel) const {
        std::vector<Elf64_Rela> all;
        for (const auto [function, start] : starts) {
            const auto table = tableOf(function, SHT_RELA);
            if (!table) {
                continue;
            }
            for (Elf64_Rela relocation : entriesIn<Elf64_Rela>(sections_[*table].bytes)) {
                const std::uint32_t target = ELF64_R_SYM(relocation.r_info);
                const std::uint32_t type = ELF64_R_TYPE(relocation.r_info);
                const bool isReturnAddress = target == function && relocation.r_addend != 0;
                if (starts.contains(target) && (type == callRelocation || isReturnAddress)) {
                    redirect(relocation, kernel, starts.at(target));
                }
                relocation.r_offset += start;
                all.push_back(relocation);
            }
        }
        return all;
    }

    /// A slot names one copy, which serves every kernel that calls through it.
    void redirectSlots(const Starts& starts, std::uint32_t kernel) {
        for (const CubinSection& table : sections_) {
            if (table.name != ".rela.nv.global.init" && table.name != ".rela.nv.constant3") {
                continue;
            }
            auto relocations = entriesIn<Elf64_Rela>(
                slice(folded_.bytes, table.header.sh_offset, table.bytes.size()));
            for (Elf64_Rela& relocation : relocations) {
                const std::uint32_t target = ELF64_R_SYM(relocation.r_info);
                if (target != kernel && starts.contains(target)) {
                    redirect(relocation, kernel, starts.at(target));
                }
            }
            const std::string_view bytes = bytesOfEntries(relocations);
            folded_.bytes.replace(std::min<std::size_t>(table.header.sh_offset, cubin_.size()),
                                  bytes.size(), bytes);
        }
    }

    void replace(std::size_t section, std::string_view bytes) {
        headers_[section].sh_offset = appendAligned(folded_.bytes, bytes);
        headers_[section].sh_size = bytes.size();
    }

    std::string_view cubin_;
    CubinContents contents_;
    std::vector<CubinSection> sections_; ///< As they were.
    std::string_view names_;

    std::vector<Elf64_Shdr> headers_;
    std::uint64_t symbolsOffset_ = 0;
    std::vector<Elf64_Sym> symbols_;
    FoldedCubin folded_;
};

} // namespace

std::optional<FoldedCubin> foldCallees(std::string_view cubin,
                                       const std::set<std::string>& kernels) {
    CalleeFolder folder(cubin);
    for (const std::string& kernel : kernels) {
        folder.fold(kernel);
    }
    return std::move(folder).finish();
}

} // namespace wg::saved
