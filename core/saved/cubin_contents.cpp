#include "core/saved/cubin_contents.h"

#include "core/saved/cubin_sections.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <set>

namespace wg::saved {
namespace {

/// Constant bank 3 is the program's. The others are the driver's and the compiler's.
bool holdsVariables(std::string_view section) {
    return section == ".nv.global" || section == ".nv.global.init" || section == ".nv.constant3";
}

/// The call graph is lists of pairs, each opened by 0 and one of these marks. A pair is two indices
/// into the symbol table, or in the two lists named here, a function and a signature.
constexpr std::int32_t markOfPointedFunctions = -2, markOfIndirectCallers = -3;

void addCalls(const std::vector<CubinSection>& sections, const std::vector<std::string_view>& names,
              std::string_view strings, CubinContents& contents) {
    const auto graph = std::ranges::find(sections, ".nv.callgraph", &CubinSection::name);
    if (graph == sections.end()) {
        return;
    }
    const auto isSymbol = [&](std::int32_t index) {
        return index > 0 && index < std::ssize(names);
    };
    std::int32_t mark = 0;
    std::set<std::string_view> calledSignatures;
    std::vector<std::pair<std::string_view, std::string_view>> signaturesOfPointed;
    for (const auto [caller, callee] : entriesIn<std::array<std::int32_t, 2>>(graph->bytes)) {
        if (!isSymbol(caller)) {
            mark = callee;
        } else if (mark == markOfIndirectCallers) {
            contents.indirectCallers.push_back(names[caller]);
            calledSignatures.insert(nameAt(strings, callee));
        } else if (mark == markOfPointedFunctions) {
            signaturesOfPointed.emplace_back(names[caller], nameAt(strings, callee));
        } else if (isSymbol(callee)) {
            contents.calls.emplace_back(names[caller], names[callee]);
        }
    }
    // The others, such as kernels that are launched from the device, are never called.
    for (const auto& [function, signature] : signaturesOfPointed) {
        if (calledSignatures.contains(signature)) {
            contents.pointedFunctions.push_back(function);
        }
    }
}

void addFunctionSlots(const std::vector<CubinSection>& sections,
                      const std::vector<Elf64_Sym>& symbols,
                      const std::vector<std::string_view>& names, CubinContents& contents) {
    for (const CubinSection& table : sections) {
        const std::uint32_t section = table.header.sh_info;
        if (table.header.sh_type != SHT_RELA || section >= sections.size() ||
            !holdsVariables(sections[section].name)) {
            continue;
        }
        for (const Elf64_Rela& relocation : entriesIn<Elf64_Rela>(table.bytes)) {
            const std::size_t target = ELF64_R_SYM(relocation.r_info);
            if (target >= symbols.size() ||
                std::ranges::count(contents.pointedFunctions, names[target]) == 0) {
                continue;
            }
            const auto holder = std::ranges::find_if(symbols, [&](const Elf64_Sym& symbol) {
                return symbol.st_shndx == section &&
                       relocation.r_offset - symbol.st_value < symbol.st_size;
            });
            if (holder != symbols.end()) {
                contents.functionSlots.push_back(
                    {.variable = names[holder - symbols.begin()],
                     .function = names[target],
                     .offset = relocation.r_offset - holder->st_value});
            }
        }
    }
}

void addSymbols(const std::vector<CubinSection>& sections, const CubinSection& table,
                CubinContents& contents) {
    if (table.header.sh_link >= sections.size()) {
        return;
    }
    std::vector<std::string_view> names;
    const auto symbols = entriesIn<Elf64_Sym>(table.bytes);
    for (const Elf64_Sym& symbol : symbols) {
        const std::string_view name = nameAt(sections[table.header.sh_link].bytes, symbol.st_name);
        names.push_back(name);
        const int type = ELF64_ST_TYPE(symbol.st_info);
        if (name.empty() || type == STT_SECTION || symbol.st_shndx >= sections.size()) {
            continue;
        }
        const CubinSection& section = sections[symbol.st_shndx];
        if (symbol.st_shndx == SHN_UNDEF && type == STT_FUNC) {
            contents.imports.push_back(name);
        } else if (holdsVariables(section.name) && symbol.st_size > 0) {
            contents.variables.push_back({.name = name});
            if (section.name != ".nv.global") {
                contents.variables.back().initialValue =
                    slice(section.bytes, symbol.st_value, symbol.st_size);
            }
        }
    }
    addCalls(sections, names, sections[table.header.sh_link].bytes, contents);
    if (!contents.indirectCallers.empty()) {
        addFunctionSlots(sections, symbols, names, contents);
    }
}

/// The kernel, and then all that it can come to call.
std::vector<std::string_view> reachedFrom(const CubinContents& contents, std::string_view kernel) {
    std::vector<std::string_view> reached{kernel};
    const auto reach = [&](std::string_view function) {
        if (std::ranges::count(reached, function) == 0) {
            reached.push_back(function);
        }
    };
    std::size_t done = 0;
    while (done < reached.size()) {
        const std::string_view function = reached[done++];
        for (const auto& [caller, callee] : contents.calls) {
            if (caller == function) {
                reach(callee);
            }
        }
        if (std::ranges::count(contents.indirectCallers, function) > 0) {
            std::ranges::for_each(contents.pointedFunctions, reach);
        }
    }
    return reached;
}

} // namespace

std::vector<std::string_view> CubinContents::calleesOf(std::string_view kernel) const {
    std::vector<std::string_view> reached = reachedFrom(*this, kernel);
    std::erase_if(reached,
                  [&](std::string_view name) { return name == kernel || !code.contains(name); });
    return reached;
}

bool CubinContents::callsThroughPointer(std::string_view kernel) const {
    const std::vector<std::string_view> reached = reachedFrom(*this, kernel);
    return std::ranges::find_first_of(reached, indirectCallers) != reached.end();
}

bool CubinContents::hasSlotsForAllPointers() const {
    return !functionSlots.empty() &&
           std::ranges::all_of(pointedFunctions, [&](std::string_view function) {
               return std::ranges::count(functionSlots, function, &FunctionSlot::function) > 0;
           });
}

std::vector<std::string_view> CubinContents::importsOf(std::string_view kernel) const {
    std::vector<std::string_view> reached = reachedFrom(*this, kernel);
    std::erase_if(reached,
                  [this](std::string_view name) { return std::ranges::count(imports, name) == 0; });
    return reached;
}

CubinContents::CubinContents(std::string_view cubin) {
    constexpr std::string_view codePrefix = ".text.";
    const std::vector<CubinSection> sections = sectionsOf(cubin);
    for (const CubinSection& section : sections) {
        if (section.name.starts_with(codePrefix)) {
            code[section.name.substr(codePrefix.size())] = section.bytes;
        } else if (section.header.sh_type == SHT_SYMTAB) {
            addSymbols(sections, section, *this);
        }
    }
}

} // namespace wg::saved
