// Names and lines for addresses in programs and libraries of the host.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

struct Dwfl;

namespace wg {

/// Opens each file once, and remembers each answer: call stacks repeat the same few addresses.
class HostSymbols {
public:
    /// "step(int) at /src/main.cu:40", else "step(int) in main", else "0x1a2b in main". Reads only
    /// that file.
    const std::string& describe(const std::string& file, std::uint64_t address);

private:
    std::map<std::string, std::shared_ptr<Dwfl>> files_;
    std::map<std::pair<std::string, std::uint64_t>, std::string> known_;
};

} // namespace wg
