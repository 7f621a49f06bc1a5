#include "core/record/measure/launch_calls.h"

#include "core/session/event_set.h"

namespace wg {
namespace {

void sortAndDropRepeats(std::vector<std::uint32_t>& numbers) {
    std::ranges::sort(numbers);
    numbers.erase(std::ranges::unique(numbers).begin(), numbers.end());
}

} // namespace

LaunchCalls::LaunchCalls(const Trace& trace) : trace_(trace), processes_(trace.processes.size()) {
    findCorrelations();
    findThreads();
    numberThreads();
}

void LaunchCalls::findCorrelations() {
    const EventSet launching(trace_, [](const Series& series) {
        return series.kind == EventKind::Kernel || series.launchesGraph();
    });
    for (const Event& event : launching.inOrder()) {
        // The nodes of a graph all have their call's.
        Correlations& known = processes_[trace_.trackOf(event).process].launchCalls;
        if (known.empty() || known.back() != event.correlation) {
            known.push_back(event.correlation);
        }
        if (!event.isLaunch()) {
            threads_[trace_.seriesOf(event).track].graphLaunches.push_back(event.correlation);
        }
    }
    for (auto& process : processes_) {
        sortAndDropRepeats(process.launchCalls);
    }
    for (auto& [track, thread] : threads_) {
        sortAndDropRepeats(thread.graphLaunches);
    }
}

void LaunchCalls::findThreads() {
    std::vector<std::optional<Event>> previousCall(processes_.size());
    const EventSet calls(trace_, [](const Series& series) { return isCall(series.kind); });
    for (const Event& call : calls.inOrder()) {
        const std::uint32_t track = trace_.seriesOf(call).track;
        const std::uint32_t process = trace_.tracks[track].process;
        if (!std::ranges::binary_search(processes_[process].launchCalls, call.correlation)) {
            continue;
        }
        OfThread& thread = threads_[track];
        thread.firstLaunchCall = std::min(thread.firstLaunchCall, call.correlation);

        auto& previous = previousCall[process];
        if (previous && trace_.seriesOf(*previous).track != track && call.start < previous->end) {
            processes_[process].threadsRace = true;
        }
        previous = call;
    }
}

void LaunchCalls::numberThreads() {
    std::multimap<std::uint32_t, std::uint32_t> tracksByFirstLaunch;
    for (const auto& [track, thread] : threads_) {
        tracksByFirstLaunch.emplace(thread.firstLaunchCall, track);
    }
    std::vector<std::uint32_t> numbered(processes_.size());
    for (const auto& [correlation, track] : tracksByFirstLaunch) {
        threads_[track].number = numbered[trace_.tracks[track].process]++;
    }
}

LaunchCalls::Caller LaunchCalls::callerOf(const Event& launch) const {
    const auto call = launch.call();
    const auto found = call ? threads_.find(trace_.series[call->series].track) : threads_.end();
    if (found == threads_.end()) {
        return {};
    }
    const OfThread& thread = found->second;
    Caller caller{.thread = thread.number};
    const auto graph = std::ranges::lower_bound(thread.graphLaunches, launch.correlation);
    if (graph != thread.graphLaunches.end() && *graph == launch.correlation) {
        caller.graphLaunch = graph - thread.graphLaunches.begin() + 1;
    }
    return caller;
}

std::uint64_t LaunchCalls::countBefore(std::uint32_t process, std::uint32_t correlation) const {
    const Correlations& calls = processes_[process].launchCalls;
    return std::ranges::lower_bound(calls, correlation) - calls.begin();
}

} // namespace wg
