#include "core/timeline/derived_events.h"

#include "core/timeline/call_index.h"
#include "core/timeline/range_tree.h"
#include "core/timeline/sorting.h"

#include <future>
#include <map>
#include <optional>
#include <utility>

namespace wg {
namespace {

/// Some pieces of GPU work.
struct Extent {
    Nanoseconds start = INT64_MAX, end = INT64_MIN;
    std::int64_t pieces = 0;
};

Extent both(Extent a, Extent b) {
    return {std::min(a.start, b.start), std::max(a.end, b.end), a.pieces + b.pieces};
}

/// The edges of a thread's ranges cut its time into slices, and each range is a run of those.
struct SlicedThread {
    std::vector<EventIndex> ranges;
    std::vector<Nanoseconds> edges;
    std::map<int, std::vector<Extent>> slices; ///< By device.
    std::size_t latest = 0;

    /// Searches outwards from the previous answer, which is mostly near.
    std::size_t sliceAt(Nanoseconds time) {
        std::size_t low = latest, high = latest;
        for (std::size_t step = 1; low > 0 && edges[low - 1] > time; step *= 2) {
            low -= std::min(low, step);
        }
        for (std::size_t step = 1; high < edges.size() && edges[high] <= time; step *= 2) {
            high = std::min(edges.size(), high + step);
        }
        latest = std::upper_bound(edges.data() + low, edges.data() + high, time) - edges.data();
        return latest;
    }
};

std::vector<SlicedThread> sliceThreads(const Trace& trace) {
    std::vector<SlicedThread> threads(trace.tracks.size());
    for (EventIndex index = trace.launchCount; index < trace.events.size(); ++index) {
        const Event& range = trace.events[index];
        if (trace.kindOf(range) != EventKind::Range || range.duration() == 0) {
            continue;
        }
        auto& thread = threads[trace.seriesOf(range).track];
        thread.ranges.push_back(index);
        thread.edges.insert(thread.edges.end(), {range.start, range.end});
    }
    for (auto& thread : threads) {
        sortNearlySorted(std::span(thread.edges), std::identity{});
    }
    return threads;
}

/// Adds each piece of GPU work to the slice that started it. Returns the graph launches, by call
/// and device.
std::map<std::pair<EventIndex, int>, Extent> spreadWork(const Trace& trace, const CallIndex& calls,
                                                        std::vector<SlicedThread>& threads) {
    struct Role {
        std::optional<int> device; ///< Of GPU work.
        bool launchesGraph;
        SlicedThread* thread;
    };
    std::vector<Role> roles;
    for (const auto& series : trace.series) {
        roles.push_back({isGpuWork(series.kind) ? std::optional(trace.tracks[series.track].device)
                                                : std::nullopt,
                         series.launchesGraph(), &threads[series.track]});
    }
    std::map<std::pair<EventIndex, int>, Extent> graphs;
    CallIndex::Bookmark bookmark;
    std::pair<const SlicedThread*, int> owner;
    Extent* slices = nullptr;
    for (const auto& piece : trace.events) {
        const auto device = roles[piece.series].device;
        const Event* call = device ? calls.callOf(piece, bookmark) : nullptr;
        if (!call) {
            continue;
        }
        const auto extend = [&](Extent& extent) {
            extent = both(extent, {piece.start, piece.end, 1});
        };
        if (roles[call->series].launchesGraph) {
            extend(graphs[{call - trace.events.data(), *device}]);
        }
        SlicedThread& thread = *roles[call->series].thread;
        if (thread.ranges.empty()) {
            continue;
        }
        if (!slices || owner.first != &thread || owner.second != *device) {
            owner = {&thread, *device};
            slices =
                thread.slices.try_emplace(*device, thread.edges.size() + 1).first->second.data();
        }
        extend(slices[thread.sliceAt(call->start)]);
    }
    return graphs;
}

class Appender {
public:
    explicit Appender(Trace& trace) : trace_(trace) {}

    /// `origin` is the range or the call that the event is derived from.
    void add(EventKind kind, const Event& origin, int device, Extent extent) {
        const auto [id, isNew] = series_.try_emplace({origin.series, device}, trace_.series.size());
        if (isNew) {
            const Series& model = trace_.seriesOf(origin);
            trace_.series.push_back({static_cast<std::uint32_t>(trace_.tracks.size()), kind,
                                     model.flags & event_flags::notNvtx,
                                     kind == EventKind::GpuRange ? model.name : "Graph launch",
                                     model.symbol});
            trace_.tracks.push_back({trace_.trackOf(origin).process, device});
        }
        const Event event{extent.start, extent.end, extent.pieces, id->second, origin.correlation};
        trace_.series[event.series].include(event);
        trace_.events.push_back(event);
    }

private:
    Trace& trace_;
    std::map<std::pair<std::uint32_t, int>, std::uint32_t> series_;
};

} // namespace

void addDerivedEvents(Trace& trace) {

    if (std::ranges::none_of(trace.series, &Series::leadsToDerivedEvents)) {
        return;
    }

    auto slicing = std::async(std::launch::async, sliceThreads, std::cref(trace));
    const CallIndex calls(trace);
    auto threads = slicing.get();
    const auto graphs = spreadWork(trace, calls, threads);

    Appender appender(trace);
    for (const auto& [key, extent] : graphs) {
        appender.add(EventKind::GraphLaunch, trace.events[key.first], key.second, extent);
    }
    for (auto& thread : threads) {
        for (auto& [device, slices] : thread.slices) {
            const RangeTree<Extent, both> tree(std::exchange(slices, {}));
            for (const auto index : thread.ranges) {
                const Event range = trace.events[index];
                if (const Extent work =
                        tree.over(thread.sliceAt(range.start), thread.sliceAt(range.end));
                    work.pieces > 0) {
                    appender.add(EventKind::GpuRange, range, device, work);
                }
            }
        }
    }
}

} // namespace wg
