// Which launches are worth measuring, and how closely.
#include "core/record/measure/planner.h"

#include "core/base/pattern.h"
#include "core/session/event_set.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace wg {
namespace {

/// The candidates of one kernel and shape, by start.
struct Group {
    struct Launch {
        Nanoseconds duration;
        LaunchId id;
        auto operator<=>(const Launch&) const = default;
    };
    std::vector<Launch> launches;
    Nanoseconds total = 0;
};

std::vector<Group> findCandidates(const Trace& trace, const KernelPattern& pattern,
                                  const std::optional<std::set<LaunchId>>& among) {
    const auto matching = seriesWhere(trace, [&](const Series& series) {
        return series.kind == EventKind::Kernel && pattern.matches(series.name);
    });
    std::map<std::tuple<std::string_view, Dim3, Dim3>, Group> byKernel;
    std::vector<Group*> groupOfSeries(trace.series.size());
    for (const SeriesId id : matching) {
        const Series& series = trace.series[id];
        groupOfSeries[id] = &byKernel[{series.symbol, series.shape.grid, series.shape.block}];
    }
    for (const Event& launch : EventSet(trace, matching).inOrder()) {
        if (!among || among->contains(launch.id)) {
            Group& group = *groupOfSeries[launch.series];
            group.launches.push_back({launch.duration(), launch.id});
            group.total += launch.duration();
        }
    }
    std::vector<Group> groups;
    for (auto& [kernel, group] : byKernel) {
        if (!group.launches.empty()) {
            groups.push_back(std::move(group));
        }
    }
    return groups;
}

/// The first launch is left out if there is another: it runs with cold caches.
std::array<LaunchId, 2> medianAndSlowest(Group& group) {
    const std::span warm = std::span(group.launches).subspan(group.launches.size() > 1 ? 1 : 0);
    const LaunchId slowest = std::ranges::max(warm).id;
    const auto median = warm.begin() + (std::ssize(warm) - 1) / 2;
    std::ranges::nth_element(warm, median);
    return {median->id, slowest};
}

double secondsToReadAllAddresses(const Trace& trace, const Event& launch,
                                 std::uint64_t knownAccesses) {
    // Both from the benchmark in docs/performance.md, rounded against us.
    constexpr double accessesPerSecondAndMultiprocessor = 3e6, slowdown = 500;
    const Device* device = trace.deviceOf(trace.trackOf(launch));
    if (knownAccesses == 0 || !device) {
        return launch.duration() * 1e-9 * slowdown;
    }
    const auto multiprocessors = std::max<std::int64_t>(1, device->properties.multiprocessors);
    return knownAccesses / (accessesPerSecondAndMultiprocessor * multiprocessors);
}

} // namespace

std::vector<LaunchId> chooseLaunches(const Trace& trace, const std::string& kernelPattern,
                                     const std::optional<std::set<LaunchId>>& among) {
    auto groups = findCandidates(trace, KernelPattern(kernelPattern), among);
    std::size_t candidates = 0;
    for (const Group& group : groups) {
        candidates += group.launches.size();
    }
    std::ranges::stable_sort(groups, std::greater{}, &Group::total);

    std::set<LaunchId> chosen;
    for (Group& group : groups) {
        if (candidates <= launchLimit) {
            for (const auto& launch : group.launches) {
                chosen.insert(launch.id);
            }
            continue;
        }
        for (const LaunchId id : medianAndSlowest(group)) {
            if (chosen.size() < launchLimit) {
                chosen.insert(id);
            }
        }
    }
    return {chosen.begin(), chosen.end()};
}

std::uint32_t chooseBlockStride(const Session& session, LaunchId id, std::uint64_t knownAccesses,
                                double budgetSeconds) {
    const Event launch = session.trace.launch(id);
    const Dim3 grid = session.trace.seriesOf(launch).shape.grid;
    const double seconds = secondsToReadAllAddresses(session.trace, launch, knownAccesses);
    const double blocks = std::clamp<double>(grid.count(), 1, 1 << 30);
    auto stride =
        static_cast<std::uint32_t>(std::clamp(std::ceil(seconds / budgetSeconds), 1.0, blocks));
    while (stride < blocks && std::gcd(stride, grid.x) > 1) {
        ++stride;
    }
    return stride;
}

} // namespace wg
