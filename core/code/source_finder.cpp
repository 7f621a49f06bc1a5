#include "core/code/source_finder.h"

#include "core/base/text.h"

#include <algorithm>
#include <sys/stat.h>

namespace wg {
namespace {

constexpr std::uint64_t largestSource = 16 << 20;

/// Pairs of an old and a new path, each ended by a zero byte.
fs::path movesFile() {
    return stateFolder() / "source-moves";
}

std::vector<fs::path> candidatesFor(const fs::path& compiled,
                                    const std::vector<fs::path>& folders) {
    std::vector<fs::path> candidates;
    if (compiled.is_absolute()) {
        candidates.push_back(compiled);
    }
    const std::string moves = readFile(movesFile()).value_or("");
    const auto paths = split(moves, '\0');
    for (std::size_t i = 0; i + 1 < paths.size(); i += 2) {
        if (const auto rest = compiled.lexically_relative(paths[i]);
            !rest.empty() && *rest.begin() != "..") {
            candidates.push_back(rest == "." ? fs::path(paths[i + 1]) : paths[i + 1] / rest);
        }
    }
    for (std::string ending = compiled.relative_path(); !ending.empty();
         ending.erase(0, std::min(ending.find('/'), ending.size() - 1) + 1)) {
        for (const auto& folder : folders) {
            candidates.push_back(folder / ending);
        }
    }
    return candidates;
}

} // namespace

void findSource(SourceFile& file, const std::vector<fs::path>& folders) {
    const fs::path compiled = fs::path(file.path).lexically_normal();
    if (isToolkitHeader(file.path)) {
        file.state = SourceState::Toolkit;
        return;
    }
    file.text.reset();
    const bool stamped = file.compiledTime != 0 || file.compiledSize != 0;
    file.state = compiled.filename() == "default_program" || (!stamped && !compiled.has_extension())
                     ? SourceState::NotAFile
                     : SourceState::Missing;
    for (const auto& candidate : candidatesFor(compiled, folders)) {
        struct stat status{};
        if (stat(candidate.c_str(), &status) != 0 || !S_ISREG(status.st_mode) ||
            static_cast<std::uint64_t>(status.st_size) > largestSource) {
            continue;
        }
        const bool inPlace = candidate == compiled;
        // Copying a file gives it a new time, so elsewhere only the size counts.
        const bool same =
            !stamped || (static_cast<std::uint64_t>(status.st_size) == file.compiledSize &&
                         (!inPlace || status.st_mtime == file.compiledTime));
        auto text = same || !file.text ? readFile(candidate) : std::nullopt;
        if (!text) {
            continue;
        }
        file.text = std::move(text);
        file.foundAt = candidate;
        file.state = !same     ? SourceState::Changed
                     : inPlace ? SourceState::Found
                               : SourceState::Moved;
        if (same || inPlace) {
            return;
        }
    }
}

void rememberMove(const fs::path& compiled, const fs::path& actual) {
    fs::path from = compiled.lexically_normal(), to = actual.lexically_normal();
    while (from.filename() == to.filename() && from.parent_path().has_relative_path() &&
           to.has_relative_path()) {
        from = from.parent_path();
        to = to.parent_path();
    }
    fs::create_directories(stateFolder());
    writeFile(movesFile(),
              from.string() + '\0' + to.string() + '\0' + readFile(movesFile()).value_or(""));
}

} // namespace wg
