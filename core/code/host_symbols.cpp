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
    const char* name = module ? dwfl_module_addrname(module, address) : nullptr;
    int line = 0;
    const char* source = module ? dwfl_lineinfo(dwfl_module_getsrc(module, address), nullptr, &line,
                                                nullptr, nullptr, nullptr)
                                : nullptr;
    text = name ? shortName(demangle(name)) : fmt::format("0x{:x}", address);
    text +=
        source ? fmt::format(" at {}:{}", source, line) : " in " + file.substr(file.rfind('/') + 1);
    return text;
}

} // namespace wg
