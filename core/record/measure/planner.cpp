// Says how another run of the program can recognise the launches of this one.
#include "core/record/measure/planner.h"

#include "core/record/measure/launch_calls.h"
#include "core/session/event_set.h"

#include <algorithm>

namespace wg {
namespace {

/// A sample every 2^period cycles: often enough for a short kernel, and not so often that a long
/// one fills the GPU's buffer. A run uses the longest period that any of its launches asks for.
std::uint32_t samplingPeriodFor(Nanoseconds duration) {
    constexpr std::uint32_t shortestPeriod = 7, longestPeriod = 27;
    constexpr Nanoseconds fitsAtTheShortest = 8'000'000;
    std::uint32_t period = shortestPeriod;
    for (Nanoseconds fits = fitsAtTheShortest; duration > fits && period < longestPeriod;
         fits *= 2) {
        ++period;
    }
    return period;
}

/// Processes with one command line are told apart by the order in which they start CUDA, which may
/// be a race.
bool hasTwinAtOnce(const Trace& trace, std::uint32_t process) {
    const auto familyOf = [&](std::uint32_t index) {
        const std::string& key = trace.processes[index].key;
        return key.substr(0, key.rfind('-'));
    };
    std::vector<Interval> lives(trace.processes.size(), noTime);
    for (const auto& series : trace.series) {
        if (!series.isDerived()) {
            lives[trace.tracks[series.track].process].include(series.span);
        }
    }
    for (std::uint32_t other = 0; other < trace.processes.size(); ++other) {
        const bool atOnce =
            lives[other].start < lives[process].end && lives[process].start < lives[other].end;
        if (other != process && atOnce && familyOf(other) == familyOf(process)) {
            return true;
        }
    }
    return false;
}

std::string doubtAbout(const Trace& trace, std::uint32_t process, const LaunchCalls& calls) {
    if (hasTwinAtOnce(trace, process)) {
        return "Processes with the same command line ran at once, so the figures may be another "
               "one's. Setting RANK in each tells them apart.";
    }
    const bool leftSomeOut = std::ranges::any_of(trace.series, [&](const Series& series) {
        return series.leftOutLaunches() > 0 && trace.tracks[series.track].process == process;
    });
    if (leftSomeOut && calls.threadsRace(process)) {
        return "Threads launch at once and only a part was recorded, so the figures may be another "
               "launch's.";
    }
    return "";
}

capture::LaunchKey keyOf(const Trace& trace, const LaunchCalls& calls, const Event& launch) {
    const LaunchShape& shape = trace.seriesOf(launch).shape;
    const auto caller = calls.callerOf(launch);
    return {.device = static_cast<std::uint32_t>(trace.trackOf(launch).device),
            .thread = caller.thread,
            .graphLaunch = caller.graphLaunch,
            .grid = shape.grid,
            .block = shape.block};
}

/// The order in which the collector meets launches: by their calls, and a graph's by their nodes.
bool wasLaunchedBefore(const Event& a, const Event& b) {
    return std::pair(a.correlation, a.graphNode().value_or(0)) <
           std::pair(b.correlation, b.graphNode().value_or(0));
}

/// Notes what `other`, a launch of the same kernel by the same process, means for finding `launch`.
void compare(const Trace& trace, const Event& launch, PlannedLaunch& planned, const Event& other,
             const capture::LaunchKey& otherKey) {
    const bool isSibling = other.id != launch.id && other.correlation == launch.correlation;
    planned.sharesGraphCode = planned.sharesGraphCode || isSibling;
    if (otherKey != planned.wanted.key) {
        return;
    }
    ++planned.alikeCount;
    if (wasLaunchedBefore(other, launch)) {
        ++planned.wanted.ordinal;
    }
    if (isSibling && trace.trackOf(other).lane != trace.trackOf(launch).lane) {
        planned.doubt = "Parallel nodes of this graph have the same kernel and shape, so the "
                        "figures may be another node's.";
    }
}

} // namespace

std::string PlannedLaunch::whyNot(Measurement measurement) const {
    if (isNcclKernel(symbol)) {
        return "NCCL kernels wait for other processes or GPUs, and would hang if they were "
               "replayed or run alone.";
    }
    if (measurement == Measurement::Instructions && sharesGraphCode) {
        return "Several nodes of this graph run the same kernel, and CUPTI adds their counts "
               "together.";
    }
    return "";
}

std::vector<PlannedLaunch> planLaunches(const Trace& trace, const std::vector<LaunchId>& ids) {
    using KernelOfProcess = std::pair<std::uint32_t, std::string_view>;
    const auto kernelOf = [&](const Series& series) {
        return KernelOfProcess{trace.tracks[series.track].process, series.symbol};
    };
    const LaunchCalls calls(trace);
    std::vector<Event> launches;
    std::vector<PlannedLaunch> plan;
    std::map<KernelOfProcess, std::vector<std::size_t>> placesInPlan;
    for (const LaunchId id : ids) {
        const Event& launch = launches.emplace_back(trace.launch(id));
        const auto [process, symbol] = kernelOf(trace.seriesOf(launch));
        placesInPlan[{process, symbol}].push_back(plan.size());
        plan.push_back({.wanted = {.launch = id,
                                   .key = keyOf(trace, calls, launch),
                                   .samplingPeriod = samplingPeriodFor(launch.duration()),
                                   .blockStride = 1},
                        .processKey = trace.processes[process].key,
                        .symbol = std::string(symbol),
                        .doubt = doubtAbout(trace, process, calls)});
    }

    std::vector<const std::vector<std::size_t>*> placesOfSeries(trace.series.size());
    const auto alike = seriesWhere(trace, [&](const Series& series) {
        return series.kind == EventKind::Kernel && placesInPlan.contains(kernelOf(series));
    });
    for (const SeriesId id : alike) {
        placesOfSeries[id] = &placesInPlan.at(kernelOf(trace.series[id]));
    }
    for (const Event& other : EventSet(trace, alike).inOrder()) {
        const capture::LaunchKey key = keyOf(trace, calls, other);
        for (const std::size_t place : *placesOfSeries[other.series]) {
            compare(trace, launches[place], plan[place], other, key);
        }
    }
    return plan;
}

Skips planSkips(const Trace& trace) {
    std::multimap<std::pair<std::uint32_t, std::uint32_t>, Event> pauses;
    for (const Event& pause : EventSet(trace, EventKind::Pause).inOrder()) {
        pauses.emplace(std::pair(trace.trackOf(pause).process, pause.correlation), pause);
    }
    if (pauses.empty()) {
        return {};
    }
    const LaunchCalls calls(trace);
    Skips skips;
    std::vector<std::uint64_t> skippedBefore(trace.processes.size());
    for (const auto& [place, pause] : pauses) {
        const std::uint32_t process = place.first;
        const std::uint64_t first =
            calls.countBefore(process, pause.correlation) + skippedBefore[process];
        const bool lastsToTheEnd = trace.seriesOf(pause).hasFlag(event_flags::unfinished);
        const std::uint64_t end = lastsToTheEnd ? UINT64_MAX : first + pause.leftOutLaunches();
        skips.emplace_back(trace.processes[process].key, capture::Skip{first, end});
        skippedBefore[process] += pause.leftOutLaunches();
    }
    return skips;
}

} // namespace wg
