#include "core/record/host/host_sources.h"

#include "core/base/text.h"

#include <fmt/format.h>

#include <set>
#include <sys/stat.h>

namespace wg {

std::string addHostSources(HostWriter& writer, Nanoseconds runStart) {
    // Anything larger is generated.
    constexpr std::int64_t largestSource = 4 << 20;
    std::set<std::string> paths;
    for (const HostFrame& frame : writer.catalogue().frames) {
        if (frame.owner == HostFrame::User) {
            paths.insert(frame.file);
        }
    }
    std::vector<std::string> changed;
    for (const std::string& path : paths) {
        struct stat file{};
        if (stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode) ||
            file.st_size > largestSource) {
            continue;
        }
        const bool hasChanged =
            std::pair(file.st_mtim.tv_sec, file.st_mtim.tv_nsec) >
            std::pair<time_t, long>(runStart / 1'000'000'000, runStart % 1'000'000'000);
        if (hasChanged) {
            changed.push_back(path);
        } else if (auto text = readFile(path)) {
            writer.addSource(path, std::move(*text));
        }
    }
    if (changed.empty()) {
        return "";
    }
    return fmt::format("The session lacks the text of {} that changed while the program ran, such "
                       "as {}.",
                       counted(changed.size(), "source file"), changed.front());
}

} // namespace wg
