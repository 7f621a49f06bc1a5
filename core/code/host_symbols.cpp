#include "core/code/host_symbols.h"

#include "core/base/files.h"
#include "core/base/text.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fmt/format.h>

#include <algorithm>
#include <span>

namespace wg {
namespace {

/// An array that libdw has allocated.
using DwarfScopes = std::unique_ptr<Dwarf_Die, void (*)(void*)>;

std::string textAttribute(Dwarf_Die& entry, unsigned name) {
    Dwarf_Attribute attribute;
    const char* const text = dwarf_formstring(dwarf_attr_integrate(&entry, name, &attribute));
    return text ? text : "";
}

Dwarf_Word numberAttribute(Dwarf_Die& entry, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(&entry, name, &attribute), &number);
    return number;
}

/// A unit names its files as the compiler was given them.
std::string absoluteInUnit(Dwarf_Die& unit, const char* file) {
    if (!file) {
        return "";
    }
    return (fs::path(textAttribute(unit, DW_AT_comp_dir)) / file).lexically_normal();
}

std::string fileOfInlinedCall(Dwarf_Die& unit, Dwarf_Die& call) {
    Dwarf_Files* files = nullptr;
    if (dwarf_getsrcfiles(&unit, &files, nullptr) != 0) {
        return "";
    }
    return absoluteInUnit(
        unit, dwarf_filesrc(files, numberAttribute(call, DW_AT_call_file), nullptr, nullptr));
}

std::string nameOfInlinedCall(Dwarf_Die& call) {
    const std::string symbol = textAttribute(call, DW_AT_linkage_name);
    return symbol.empty() ? textAttribute(call, DW_AT_name) : shortName(demangle(symbol));
}

/// Innermost first.
std::vector<Dwarf_Die> inlinedCallsAt(Dwarf_Die& unit, Dwarf_Addr address) {
    Dwarf_Die* found = nullptr;
    const int lexicalCount = dwarf_getscopes(&unit, address, &found);
    const DwarfScopes lexical(found, std::free);
    if (lexicalCount <= 0) {
        return {};
    }
    // Those go on where the inlined function was written, and these where it was called.
    found = nullptr;
    const int count = dwarf_getscopes_die(lexical.get(), &found);
    const DwarfScopes physical(found, std::free);
    std::vector<Dwarf_Die> calls;
    for (Dwarf_Die& scope : std::span(found, std::max(count, 0))) {
        if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine) {
            calls.push_back(scope);
        }
    }
    return calls;
}

} // namespace

class HostSymbols::Module {
public:
    explicit Module(const std::string& file) {
        // The standard search for separate debug files may ask a server on the network.
        static const Dwfl_Callbacks callbacks{.find_debuginfo = [](auto...) { return -1; },
                                              .section_address = dwfl_offline_section_address};
        if (std::error_code ignored; !fs::is_regular_file(file, ignored)) {
            return;
        }
        session_.reset(dwfl_begin(&callbacks));
        module_ = dwfl_report_elf(session_.get(), file.c_str(), file.c_str(), -1, 0, true);
        dwfl_report_end(session_.get(), nullptr, nullptr);
        if (module_) {
            readFunctions();
        }
    }

    std::vector<Place> placesAt(std::uint64_t address) const {
        std::vector<Place> places(1);
        Dwarf_Addr bias = 0;
        if (Dwarf_Die* const unit =
                module_ ? dwfl_module_addrdie(module_, address, &bias) : nullptr) {
            const char* const file = dwfl_lineinfo(dwfl_module_getsrc(module_, address), nullptr,
                                                   &places.back().line, nullptr, nullptr, nullptr);
            places.back().file = absoluteInUnit(*unit, file);
            for (Dwarf_Die& call : inlinedCallsAt(*unit, address - bias)) {
                places.back().function = nameOfInlinedCall(call);
                places.push_back(
                    {.file = fileOfInlinedCall(*unit, call),
                     .line = static_cast<int>(numberAttribute(call, DW_AT_call_line))});
            }
        }
        places.back().function = nameAt(address);
        std::ranges::reverse(places);
        return places;
    }

private:
    struct Function {
        std::uint64_t start, size;
        const char* symbol;
    };

    /// libdw's own search reads the whole table for each address, and PyTorch's has half a million.
    void readFunctions() {
        const int count = dwfl_module_getsymtab(module_);
        for (int index = 1; index < count; ++index) {
            GElf_Sym symbol;
            GElf_Addr start = 0;
            const char* const name =
                dwfl_module_getsym_info(module_, index, &symbol, &start, nullptr, nullptr, nullptr);
            if (name && symbol.st_size > 0 && GELF_ST_TYPE(symbol.st_info) == STT_FUNC) {
                functions_.push_back({start, symbol.st_size, name});
            }
        }
        // Of several names for one function the last counts, and global ones come last.
        std::ranges::stable_sort(functions_, {}, &Function::start);
    }

    std::string nameAt(std::uint64_t address) const {
        const auto after = std::ranges::upper_bound(functions_, address, {}, &Function::start);
        if (after != functions_.begin()) {
            const Function& function = *std::prev(after);
            if (address - function.start < function.size) {
                return shortName(demangle(function.symbol));
            }
        }
        return fmt::format("0x{:x}", address);
    }

    std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_{nullptr, dwfl_end};
    Dwfl_Module* module_ = nullptr;
    std::vector<Function> functions_; ///< By start.
};

const std::vector<HostSymbols::Place>& HostSymbols::placesAt(const std::string& file,
                                                             std::uint64_t address) {
    auto& module = files_[file];
    if (!module) {
        module = std::make_shared<Module>(file);
    }
    auto& places = known_[{module.get(), address}];
    if (places.empty()) {
        places = module->placesAt(address);
    }
    return places;
}

} // namespace wg
