#include "core/record/measure/planner.h"

#include "core/base/pattern.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

namespace wg {
namespace {

/// A sample every 2^period cycles: often enough for a short kernel, and not so often that a long
/// one fills the GPU's buffer. A pass uses the longest period that any of its launches asks for.
std::uint32_t samplingPeriodFor(Nanoseconds duration) {
    std::uint32_t period = 7;
    for (Nanoseconds limit = 8'000'000; duration > limit && period < 27; limit *= 2) {
        ++period;
    }
    return period;
}

/// Who made a launch call: the thread's place in the order of first launches, and which of its
/// graph launches the call was.
struct Caller {
    std::uint32_t thread = 0, graphLaunch = 0;
};
using CallId = std::pair<std::uint32_t, std::uint32_t>; // process and correlation

struct LaunchCall {
    CallId id;
    std::uint32_t track = UINT32_MAX;
    bool launchesGraph = false;
    Caller caller;
    Nanoseconds start = 0, end = 0;
};

/// Every call that launched a kernel or a graph, in the order of their ids.
std::vector<LaunchCall> findLaunchCalls(const Trace& trace) {
    std::vector<char> launchesGraph;
    for (const auto& series : trace.series) {
        launchesGraph.push_back(series.launchesGraph() ? 1 : 0);
    }
    std::vector<LaunchCall> calls;
    for (const auto& event : trace.events) {
        if (trace.kindOf(event) == EventKind::Kernel || launchesGraph[event.series] != 0) {
            calls.push_back({{trace.trackOf(event).process, event.correlation}});
        }
    }
    std::ranges::sort(calls, {}, &LaunchCall::id);
    calls.erase(std::ranges::unique(calls, {}, &LaunchCall::id).begin(), calls.end());
    for (const auto& event : trace.events) {
        if (!isCall(trace.kindOf(event))) {
            continue;
        }
        const CallId id{trace.trackOf(event).process, event.correlation};
        if (const auto call = std::ranges::lower_bound(calls, id, {}, &LaunchCall::id);
            call != calls.end() && call->id == id) {
            call->track = trace.seriesOf(event).track;
            std::tie(call->start, call->end) = std::pair(event.start, event.end);
            call->launchesGraph = call->launchesGraph || launchesGraph[event.series] != 0;
        }
    }
    std::map<std::uint32_t, Caller> threads;
    std::map<std::uint32_t, std::uint32_t> threadCounts;
    for (auto& call : calls) {
        if (call.track == UINT32_MAX) {
            continue; // its record was lost
        }
        const auto [thread, isNew] = threads.try_emplace(call.track);
        if (isNew) {
            thread->second.thread = threadCounts[call.id.first]++;
        }
        call.caller = {thread->second.thread,
                       call.launchesGraph ? ++thread->second.graphLaunch : 0};
    }
    return calls;
}

/// Processes with one command line are told apart by the order in which they start CUDA, which may
/// be a race.
bool hasTwinAtOnce(const Trace& trace, std::uint32_t process) {
    const auto familyOf = [&](std::uint32_t index) {
        return trace.processes[index].key.substr(0, trace.processes[index].key.rfind('-'));
    };
    std::vector<std::uint32_t> twins;
    for (std::uint32_t other = 0; other < trace.processes.size(); ++other) {
        if (other != process && familyOf(other) == familyOf(process)) {
            twins.push_back(other);
        }
    }
    if (twins.empty()) {
        return false;
    }
    std::vector<std::pair<Nanoseconds, Nanoseconds>> lives(trace.processes.size(),
                                                           {INT64_MAX, INT64_MIN});
    for (const auto& event : trace.events) {
        auto& [first, last] = lives[trace.trackOf(event).process];
        first = std::min(first, event.start);
        last = std::max(last, event.end);
    }
    return std::ranges::any_of(twins, [&](std::uint32_t twin) {
        return lives[twin].first < lives[process].second &&
               lives[process].first < lives[twin].second;
    });
}

std::string doubtAbout(const Trace& trace, std::uint32_t process,
                       const std::vector<LaunchCall>& calls) {
    if (hasTwinAtOnce(trace, process)) {
        return "Processes with the same command line ran at once, so the figures may be another "
               "one's. Setting "
               "RANK in each tells them apart.";
    }
    const bool paused = std::ranges::any_of(trace.series, [&](const Series& series) {
        return series.kind == EventKind::Pause && series.valueSum > 0 &&
               trace.tracks[series.track].process == process;
    });
    // Threads that take turns, as PyTorch's do for the backward pass, launch in the same order
    // every time.
    const auto race = [&](const LaunchCall& a, const LaunchCall& b) {
        return a.id.first == process && b.id.first == process && a.track != b.track &&
               b.start < a.end;
    };
    if (paused && std::ranges::adjacent_find(calls, race) != calls.end()) {
        return "Threads launch at once and only a part was recorded, so the figures may be another "
               "launch's.";
    }
    return "";
}

} // namespace

std::vector<LaunchId> chooseLaunches(const Trace& trace, const std::string& kernelPattern,
                                     const std::optional<std::set<LaunchId>>& among) {
    const KernelPattern pattern(kernelPattern);
    struct Group {
        std::vector<LaunchId> launches;
        Nanoseconds total = 0;
    };
    std::map<std::tuple<std::string_view, Dim3, Dim3>, Group> byKernel;
    std::vector<Group*> groupOfSeries;
    for (const auto& s : trace.series) {
        const bool matches = s.kind == EventKind::Kernel && pattern.matches(s.name);
        groupOfSeries.push_back(matches ? &byKernel[{s.symbol, s.shape.grid, s.shape.block}]
                                        : nullptr);
    }
    std::vector<LaunchId> chosen;
    for (const auto& launch : trace.launches()) {
        if (Group* group = groupOfSeries[launch.series];
            group && (!among || among->contains(trace.idOf(launch)))) {
            group->launches.push_back(trace.idOf(launch));
            group->total += launch.duration();
            chosen.push_back(trace.idOf(launch));
        }
    }
    if (chosen.size() <= launchLimit) {
        return chosen;
    }

    std::vector<Group> groups;
    for (auto& [key, group] : byKernel) {
        if (!group.launches.empty()) {
            groups.push_back(std::move(group));
        }
    }
    std::ranges::stable_sort(groups, std::greater{}, &Group::total);
    std::set<LaunchId> picked;
    for (auto& [launches, total] : groups) {
        if (launches.size() > 1) {
            launches.erase(std::ranges::min_element(
                launches, {}, [&](LaunchId id) { return trace.launch(id).start; }));
        }
        std::ranges::stable_sort(launches, {},
                                 [&](LaunchId id) { return trace.launch(id).duration(); });
        for (const auto id : {launches[(launches.size() - 1) / 2], launches.back()}) {
            if (picked.size() < launchLimit) {
                picked.insert(id);
            }
        }
    }
    return {picked.begin(), picked.end()};
}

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

std::vector<PlannedLaunch> planLaunches(const Trace& trace, const std::vector<LaunchId>& launches) {
    const auto calls = findLaunchCalls(trace);
    std::vector<Caller> callers;
    for (const auto& launch : trace.launches()) {
        callers.push_back(std::ranges::lower_bound(
                              calls, CallId{trace.trackOf(launch).process, launch.correlation}, {},
                              &LaunchCall::id)
                              ->caller);
    }
    std::map<std::uint32_t, std::string> doubts;
    const auto keyOf = [&](const Event& launch) {
        const auto& track = trace.trackOf(launch);
        const auto& shape = trace.seriesOf(launch).shape;
        const Caller caller = callers[trace.idOf(launch) - 1];
        return capture::LaunchKey{static_cast<std::uint32_t>(track.device), caller.thread,
                                  caller.graphLaunch, shape.grid, shape.block};
    };
    std::map<std::pair<std::uint32_t, std::string_view>, std::vector<const Event*>> bySymbol;
    for (const auto& launch : trace.launches()) {
        bySymbol[{trace.trackOf(launch).process, trace.seriesOf(launch).symbol}].push_back(&launch);
    }

    std::vector<PlannedLaunch> plan;
    for (const auto id : launches) {
        const Event& launch = trace.launch(id);
        const auto process = trace.trackOf(launch).process;
        PlannedLaunch planned{{id, keyOf(launch), 0, samplingPeriodFor(launch.duration()), 1},
                              trace.processes[process].key,
                              trace.seriesOf(launch).symbol};
        if (!doubts.contains(process)) {
            doubts[process] = doubtAbout(trace, process, calls);
        }
        planned.doubt = doubts[process];
        for (const Event* other : bySymbol.at({process, planned.symbol})) {
            const bool sibling = other != &launch && other->correlation == launch.correlation;
            planned.sharesGraphCode = planned.sharesGraphCode || sibling;
            if (keyOf(*other) != planned.wanted.key) {
                continue;
            }
            ++planned.alikeCount;
            if (std::tie(other->correlation, other->value) <
                std::tie(launch.correlation, launch.value)) {
                ++planned.wanted.ordinal;
            }
            if (sibling && trace.trackOf(*other).lane != trace.trackOf(launch).lane) {
                planned.doubt = "Parallel nodes of this graph have the same kernel and shape, so "
                                "the figures may be "
                                "another node's.";
            }
        }
        plan.push_back(std::move(planned));
    }
    return plan;
}

Skips planSkips(const Trace& trace) {
    std::multimap<CallId, const Event*> pauses;
    for (const auto& event : trace.events) {
        if (trace.kindOf(event) == EventKind::Pause) {
            pauses.emplace(CallId{trace.trackOf(event).process, event.correlation}, &event);
        }
    }
    if (pauses.empty()) {
        return {};
    }
    const auto calls = findLaunchCalls(trace);
    const auto callsBefore = [&](CallId id) {
        return std::ranges::lower_bound(calls, id, {}, &LaunchCall::id) - calls.begin();
    };
    Skips skips;
    std::map<std::uint32_t, std::uint64_t> skipped;
    for (const auto& [id, pause] : pauses) {
        const std::uint64_t first =
            callsBefore(id) - callsBefore({id.first, 0}) + skipped[id.first];
        const bool lasts = (trace.seriesOf(*pause).flags & event_flags::unfinished) != 0;
        skips.emplace_back(trace.processes[id.first].key,
                           capture::Skip{first, lasts ? UINT64_MAX : first + pause->value});
        skipped[id.first] += pause->value;
    }
    return skips;
}

std::uint32_t chooseBlockStride(const Session& session, LaunchId launch,
                                std::uint64_t knownAccesses, double budgetSeconds) {
    // Both from the benchmark in docs/performance.md, rounded against us.
    constexpr double accessesPerSecondAndMultiprocessor = 3e6, slowdown = 500;
    const Event& event = session.trace.launch(launch);
    const Device* device = session.trace.deviceOf(session.trace.trackOf(event));
    const Dim3 grid = session.trace.seriesOf(event).shape.grid;
    const double seconds =
        knownAccesses > 0 && device
            ? knownAccesses / (accessesPerSecondAndMultiprocessor *
                               std::max<std::int64_t>(1, device->properties.multiprocessors))
            : event.duration() * 1e-9 * slowdown;
    const double blocks = std::clamp<double>(grid.count(), 1, 1 << 30);
    auto stride =
        static_cast<std::uint32_t>(std::clamp(std::ceil(seconds / budgetSeconds), 1.0, blocks));
    while (stride < blocks && std::gcd(stride, grid.x) > 1) {
        ++stride;
    }
    return stride;
}

} // namespace wg
