#include "core/record/measure/launch_choice.h"

#include "core/base/pattern.h"
#include "core/session/event_set.h"

#include <algorithm>

namespace wg {
namespace {

/// The part of the time that saved launches have to stand for, to spare the program a run.
constexpr double enoughSavedTime = 0.9;
/// A kind with this part of all kernel time matters even if it belongs to the start-up.
constexpr double notableTime = 0.05;
/// A launch within this part of its kind's median is typical.
constexpr double typicalDeviation = 0.05;
/// A kind's slowest launch stands out at this many times its median.
constexpr double outstanding = 1.25;

struct Candidate {
    Nanoseconds duration;
    LaunchId id;
    auto operator<=>(const Candidate&) const = default;
};

struct LaunchKind {
    std::string_view symbol;
    std::vector<Candidate> launches; ///< By start.
    std::vector<Candidate> saved;    ///< Those of them.
    Nanoseconds total = 0;
    Nanoseconds weight = 0; ///< The part of that which counts.

    std::span<const Candidate> warm() const {
        return std::span(launches).subspan(launches.size() > 1 ? 1 : 0);
    }
};

std::vector<LaunchKind> findKinds(const Trace& trace, const LaunchFilter& filter) {
    const KernelPattern pattern(filter.kernelPattern);
    const auto matching = seriesWhere(trace, [&](const Series& series) {
        return series.kind == EventKind::Kernel && !series.isWholeGraph() &&
               pattern.matches(series.name);
    });
    std::map<std::tuple<std::string_view, std::uint32_t, LaunchShape>, LaunchKind> byKey;
    std::vector<LaunchKind*> kindOfSeries(trace.series.size());
    for (const SeriesId id : matching) {
        const Series& series = trace.series[id];
        kindOfSeries[id] = &byKey[{series.symbol, series.codeVariant(), series.shape}];
        kindOfSeries[id]->symbol = series.symbol;
    }
    for (const Event& launch : EventSet(trace, matching).inOrder()) {
        if (filter.among && !filter.among->contains(launch.id)) {
            continue;
        }
        LaunchKind& kind = *kindOfSeries[launch.series];
        kind.launches.push_back({launch.duration(), launch.id});
        kind.total += launch.duration();
        if (filter.isSaved && filter.isSaved(launch)) {
            kind.saved.push_back(kind.launches.back());
        }
    }
    std::vector<LaunchKind> kinds;
    for (auto& [key, kind] : byKey) {
        if (!kind.launches.empty()) {
            kinds.push_back(std::move(kind));
        }
    }
    return kinds;
}

/// The launch by which the program repeats itself: the costliest kind that recurs is a quarter of
/// the way through its launches. 0 if none recurs.
LaunchId steadyStart(const std::vector<LaunchKind>& kinds) {
    constexpr std::size_t recurs = 4;
    const LaunchKind* costliest = nullptr;
    for (const LaunchKind& kind : kinds) {
        if (kind.launches.size() >= recurs && (!costliest || kind.total > costliest->total)) {
            costliest = &kind;
        }
    }
    return costliest ? costliest->launches[costliest->launches.size() / recurs].id : 0;
}

/// The heaviest first, and without those that only set the program up, unless the user named them.
void rankKinds(std::vector<LaunchKind>& kinds, bool keepsAll) {
    const LaunchId start = steadyStart(kinds);
    Nanoseconds total = 0;
    for (const LaunchKind& kind : kinds) {
        total += kind.total;
    }
    const auto isNotable = [total](const LaunchKind& kind) {
        return static_cast<double>(kind.total) >= notableTime * static_cast<double>(total);
    };
    for (LaunchKind& kind : kinds) {
        for (const Candidate& launch : kind.launches) {
            if (launch.id >= start || isNotable(kind)) {
                kind.weight += launch.duration;
            }
        }
    }
    std::erase_if(kinds, [&](const LaunchKind& kind) {
        return !keepsAll && kind.launches.back().id < start && !isNotable(kind);
    });
    std::ranges::stable_sort(kinds, std::greater{}, &LaunchKind::weight);
    kinds.resize(std::min(kinds.size(), launchLimit));
}

Candidate medianOf(std::span<const Candidate> launches) {
    std::vector<Candidate> copy(launches.begin(), launches.end());
    const auto median = copy.begin() + (std::ssize(copy) - 1) / 2;
    std::ranges::nth_element(copy, median);
    return *median;
}

/// Launches that lie close together see the same memory, which is then saved once; and nodes of one
/// graph launch take one save.
LaunchId typicalLaunchNear(const LaunchKind& kind, LaunchId anchor) {
    const Candidate median = medianOf(kind.warm());
    const auto distance = [anchor](LaunchId id) { return id > anchor ? id - anchor : anchor - id; };
    LaunchId best = median.id;
    for (const Candidate& launch : kind.warm()) {
        const auto deviation = static_cast<double>(std::abs(launch.duration - median.duration));
        if (deviation <= typicalDeviation * static_cast<double>(median.duration) &&
            distance(launch.id) < distance(best)) {
            best = launch.id;
        }
    }
    return best;
}

LaunchId typicalSavedLaunch(const LaunchKind& kind) {
    const bool hasWarm = kind.saved.size() > 1 && kind.saved.front() == kind.launches.front();
    return medianOf(std::span(kind.saved).subspan(hasWarm ? 1 : 0)).id;
}

/// If the user named the kernels, each needs a launch.
bool savedOnesSuffice(const std::vector<LaunchKind>& kinds, bool needsEachSymbol) {
    Nanoseconds all = 0, saved = 0;
    std::set<std::string_view> symbols, savedSymbols;
    for (const LaunchKind& kind : kinds) {
        all += kind.weight;
        symbols.insert(kind.symbol);
        if (!kind.saved.empty()) {
            saved += kind.weight;
            savedSymbols.insert(kind.symbol);
        }
    }
    return saved > 0 && static_cast<double>(saved) >= enoughSavedTime * static_cast<double>(all) &&
           (!needsEachSymbol || symbols == savedSymbols);
}

std::set<LaunchId> chooseAmongMany(std::vector<LaunchKind> kinds, bool wereNamed) {
    rankKinds(kinds, wereNamed);
    const bool takesOnlySaved = savedOnesSuffice(kinds, wereNamed);
    const LaunchId anchor = medianOf(kinds.front().warm()).id;
    std::set<LaunchId> chosen;
    for (const LaunchKind& kind : kinds) {
        if (!kind.saved.empty()) {
            chosen.insert(typicalSavedLaunch(kind));
        } else if (!takesOnlySaved) {
            chosen.insert(typicalLaunchNear(kind, anchor));
        }
    }
    for (const LaunchKind& kind : kinds) {
        const Candidate slowest = std::ranges::max(kind.warm());
        const bool standsOut = static_cast<double>(slowest.duration) >=
                               outstanding * static_cast<double>(medianOf(kind.warm()).duration);
        const bool isAtHand =
            std::ranges::count(kind.saved, slowest) > 0 || (kind.saved.empty() && !takesOnlySaved);
        if (standsOut && isAtHand && chosen.size() < launchLimit) {
            chosen.insert(slowest.id);
        }
    }
    return chosen;
}

/// A program that was saved as it went is too slow to start again for more of the same kinds.
std::set<LaunchId> chooseAmongFew(const std::vector<LaunchKind>& kinds, bool wasSavedAsItWent) {
    std::set<LaunchId> chosen;
    for (const LaunchKind& kind : kinds) {
        const bool takesSaved = wasSavedAsItWent && !kind.saved.empty();
        for (const Candidate& launch : takesSaved ? kind.saved : kind.launches) {
            chosen.insert(launch.id);
        }
    }
    return chosen;
}

} // namespace

std::vector<LaunchId> chooseLaunches(const Trace& trace, const LaunchFilter& filter) {
    std::vector<LaunchKind> kinds = findKinds(trace, filter);
    std::size_t candidates = 0;
    for (const LaunchKind& kind : kinds) {
        candidates += kind.launches.size();
    }
    const auto isOurPause = [](const Series& series) {
        return series.kind == EventKind::Pause && series.hasFlag(event_flags::saving);
    };
    const std::set<LaunchId> chosen =
        candidates <= launchLimit
            ? chooseAmongFew(kinds, std::ranges::any_of(trace.series, isOurPause))
            : chooseAmongMany(std::move(kinds), !filter.kernelPattern.empty());
    return {chosen.begin(), chosen.end()};
}

} // namespace wg
