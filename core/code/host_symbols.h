// Names and lines for addresses in programs and libraries of the host.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace wg {

/// Opens each file once and sorts its symbols, and remembers each answer: stacks repeat the same
/// few addresses. It reads only the files that it is given, and no separate debug files.
class HostSymbols {
public:
    struct Place {
        std::string function; ///< "step", or "0x1a2b" where there is no symbol.
        std::string file;     ///< Empty without debug information.
        int line = 0;
    };

    /// One place, or one more for each call that was inlined there. The outermost comes first.
    const std::vector<Place>& placesAt(const std::string& file, std::uint64_t address);

private:
    class Module;

    std::map<std::string, std::shared_ptr<Module>> files_;
    std::map<std::pair<const Module*, std::uint64_t>, std::vector<Place>> known_;
};

} // namespace wg
