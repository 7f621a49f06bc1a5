#include "collector/process/identity.h"

#include "core/capture/protocol.h"

#include <filesystem>
#include <fstream>
#include <iterator>

namespace wg::collector {

std::string executablePath() {
    std::error_code ignored;
    return std::filesystem::read_symlink("/proc/self/exe", ignored);
}

std::string commandLine() {
    std::ifstream file("/proc/self/cmdline", std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
}

std::string processFamily() {
    const int rank = capture::rankInEnvironment();
    if (rank >= 0) {
        return "rank" + std::to_string(rank);
    }
    return "command" + std::to_string(std::hash<std::string>{}(commandLine()));
}

} // namespace wg::collector
