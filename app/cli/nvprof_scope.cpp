#include "app/cli/nvprof_scope.h"

#include "core/base/error.h"
#include "core/base/pattern.h"
#include "core/base/text.h"
#include "core/session/event_set.h"

#include <map>
#include <vector>

namespace wg::cli {
namespace {

/// The value of --kernels, taken apart. An empty part matches all.
struct KernelPath {
    std::string context, stream, name, invocation;
};

/// A C++ name has colons too, as in a::b::c, but only in pairs and not after a number.
bool isPath(const std::string& text, const std::vector<std::string_view>& parts) {
    constexpr std::size_t partsOfPath = 4;
    if (parts.size() <= partsOfPath) {
        return parts.size() == partsOfPath;
    }
    const bool startsWithContext = parts[0].find_first_not_of("0123456789") == std::string::npos;
    const bool firstColonIsSingle = text.find("::") != parts[0].size();
    return startsWithContext || (firstColonIsSingle && !parts[3].empty());
}

KernelPath parsePath(const std::string& text) {
    const auto parts = split(text, ':');
    if (!isPath(text, parts)) {
        return {.name = text};
    }
    return {.context = std::string(parts[0]),
            .stream = std::string(parts[1]),
            .name = join({parts.begin() + 2, parts.end() - 1}, ":"),
            .invocation = std::string(parts.back())};
}

KernelPattern wholeText(const std::string& pattern) {
    if (pattern.empty()) {
        return KernelPattern("");
    }
    return KernelPattern("^(" + pattern + ")$");
}

struct Patterns {
    KernelPattern name, stream, invocation;
};

Patterns compile(const KernelPath& path) {
    Patterns patterns{.name = KernelPattern(path.name),
                      .stream = wholeText(path.stream),
                      .invocation = wholeText(path.invocation)};
    if (!path.context.empty() && path.context != "1") {
        fail("--kernels cannot choose the context \"{}\", since contexts are not recorded. Leave "
             "it empty, and use --devices.",
             path.context);
    }
    return patterns;
}

bool isChosen(const Series& series, const Track& track, const Patterns& patterns,
              const std::set<int>& devices) {
    if (series.kind != EventKind::Kernel) {
        return false;
    }
    const bool hasName = patterns.name.matches(series.name) || patterns.name.matches(series.symbol);
    const bool isOnDevice = devices.empty() || devices.contains(track.device);
    const bool isOnStream =
        patterns.stream.matches(std::to_string(track.lane)) || patterns.stream.matches(track.name);
    return hasName && isOnDevice && isOnStream;
}

} // namespace

void NvprofScope::check() const {
    compile(parsePath(kernels));
}

std::set<LaunchId> NvprofScope::launchesIn(const Trace& trace) const {
    const KernelPath path = parsePath(kernels);
    const Patterns patterns = compile(path);
    std::vector<bool> isChosenSeries;
    for (const auto& series : trace.series) {
        isChosenSeries.push_back(isChosen(series, trace.tracks[series.track], patterns, devices));
    }

    std::set<LaunchId> chosen;
    // Invocations count from 1, for each process and kernel name.
    std::map<std::pair<std::uint32_t, std::string_view>, std::uint64_t> invocations;
    for (const auto& launch : launchesOf(trace)) {
        if (!isChosenSeries[launch.series]) {
            continue;
        }
        const std::uint64_t number =
            ++invocations[{trace.trackOf(launch).process, trace.seriesOf(launch).name}];
        if (path.invocation.empty() || patterns.invocation.matches(std::to_string(number))) {
            chosen.insert(chosen.end(), launch.id);
        }
    }
    return chosen;
}

} // namespace wg::cli
