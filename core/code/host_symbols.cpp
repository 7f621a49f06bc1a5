#include "core/code/host_symbols.h"

#include "core/base/text.h"

#include <elfutils/libdwfl.h>
#include <fmt/format.h>

namespace wg {
namespace {

std::shared_ptr<Dwfl> load(const std::string& file) {
    // The standard search for separate debug files may ask a server on the network.
    static const Dwfl_Callbacks callbacks{.find_debuginfo = [](auto...) { return -1; },
                                          .section_address = dwfl_offline_section_address};
    std::shared_ptr<Dwfl> symbols(dwfl_begin(&callbacks), dwfl_end);
    dwfl_report_elf(symbols.get(), file.c_str(), file.c_str(), -1, 0, true);
    dwfl_report_end(symbols.get(), nullptr, nullptr);
    return symbols;
}

/// The function's name, or else the address. `module` may be null.
std::string nameAt(Dwfl_Module* module, std::uint64_t address) {
    if (module) {
        if (const char* symbol = dwfl_module_addrname(module, address)) {
            return shortName(demangle(symbol));
        }
    }
    return fmt::format("0x{:x}", address);
}

/// "at /src/main.cu:40", or else "in main". `module` may be null.
std::string placeAt(Dwfl_Module* module, std::uint64_t address, const std::string& file) {
    if (module) {
        int line = 0;
        const char* source = dwfl_lineinfo(dwfl_module_getsrc(module, address), nullptr, &line,
                                           nullptr, nullptr, nullptr);
        if (source) {
            return fmt::format("at {}:{}", source, line);
        }
    }
    return "in " + file.substr(file.rfind('/') + 1);
}

} // namespace

const std::string& HostSymbols::describe(const std::string& file, std::uint64_t address) {
    std::string& text = known_[{file, address}];
    if (!text.empty()) {
        return text;
    }
    auto& symbols = files_[file];
    if (!symbols) {
        symbols = load(file);
    }
    Dwfl_Module* module = dwfl_addrmodule(symbols.get(), address);
    text = nameAt(module, address) + " " + placeAt(module, address, file);
    return text;
}

} // namespace wg
