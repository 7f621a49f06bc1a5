#include "core/timeline/timeline.h"

#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/timeline/sorting.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace wg {
namespace {

constexpr std::size_t laneLimit = 12;
constexpr std::size_t namedKernelLimit = 40;
constexpr const char* memoryLabel = "Memory";

/// Orders rows: by process, host before devices, then by these.
struct RowKey {
    std::uint32_t process;
    int device;
    std::int64_t section, order;
    std::string heading, label;
    auto operator<=>(const RowKey&) const = default;
};

std::string trackName(const Track& track, std::string_view noun) {
    return track.name.empty() ? fmt::format("{} {}", noun, track.lane)
                              : fmt::format("{} ({} {})", track.name, noun, track.lane);
}

std::vector<RowKey> rowsOf(const Series& series, const Track& track,
                           const std::map<std::string_view, std::size_t>& kernelRanks) {
    const auto row = [&](std::int64_t section, std::int64_t order, std::string heading,
                         std::string label) {
        return RowKey{track.process, track.device,       section,
                      order,         std::move(heading), std::move(label)};
    };
    const auto rangeRow = [&](const std::string& where) {
        if ((series.flags & event_flags::notNvtx) != 0) {
            return series.symbol + where;
        }
        return "NVTX" + where + (series.symbol.empty() ? "" : ": " + series.symbol);
    };
    const auto onThread = [&](int order, const std::string& label) {
        return row(track.lane, order, trackName(track, "Thread"), label);
    };
    const auto onStream = [&] { return row(0, track.lane, "", trackName(track, "Stream")); };
    switch (series.kind) {
    case EventKind::Pause: return {row(-1, 0, "", "Recording off")};
    case EventKind::CallStack: return {};
    case EventKind::GpuRange: return {row(-1, 0, "", rangeRow(" on the GPU"))};
    case EventKind::GraphLaunch: return {row(-1, 1, "", "Graph launches")};
    case EventKind::Range: return {onThread(0, rangeRow(""))};
    case EventKind::RuntimeCall: return {onThread(1, "Runtime API")};
    case EventKind::DriverCall: return {onThread(2, "Driver API")};
    case EventKind::Overhead: return {row(INT64_MAX, 0, "", "Overhead")};
    case EventKind::Kernel: {
        const auto rank = std::min(kernelRanks.at(series.name), namedKernelLimit);
        return {onStream(),
                row(3, static_cast<std::int64_t>(rank), "Kernels",
                    rank < namedKernelLimit ? shortName(series.name) : "Other kernels")};
    }
    case EventKind::Copy: return {onStream(), row(1, 0, "", labelOf(series))};
    case EventKind::Memset: return {onStream()};
    case EventKind::Migration:
    case EventKind::PageFault: return {row(1, 1, "", series.name)};
    case EventKind::Synchronization: return {row(2, 0, "", "Synchronisation")};
    case EventKind::Allocation:
    case EventKind::Release: return {row(2, 1, "", memoryLabel)};
    }
    return {};
}

std::map<std::string_view, std::size_t> rankKernels(const Trace& trace) {
    std::map<std::string_view, Nanoseconds> totals;
    for (const auto& series : trace.series) {
        if (series.kind == EventKind::Kernel) {
            totals[series.name] += series.total;
        }
    }
    std::vector<std::pair<std::string_view, Nanoseconds>> sorted(totals.begin(), totals.end());
    std::ranges::stable_sort(sorted, std::greater{},
                             [](const auto& entry) { return entry.second; });
    std::map<std::string_view, std::size_t> ranks;
    for (const auto& [name, total] : sorted) {
        ranks.emplace(name, ranks.size());
    }
    return ranks;
}

/// A range comes before those inside it, and so gets the upper lane.
std::pair<Nanoseconds, Nanoseconds> orderOf(const Event& event) {
    return {event.start, -event.end};
}

/// A row's events. Noting where they fall out of order, as they pass by, spares a sort most of its
/// cache misses.
struct Members {
    std::vector<EventIndex> events;
    std::vector<std::uint32_t> runEdges;
    std::pair<Nanoseconds, Nanoseconds> latest{INT64_MAX, INT64_MAX};

    void add(EventIndex index, const Event& event) {
        if (orderOf(event) < std::exchange(latest, orderOf(event))) {
            runEdges.push_back(events.size());
        }
        events.push_back(index);
    }
};

void packLanes(const Trace& trace, Members members, TimelineRow& row) {
    auto& events = members.events;
    members.runEdges.push_back(events.size());
    mergeRuns(events.data(), members.runEdges,
              [&](EventIndex i) { return orderOf(trace.events[i]); });
    if (row.label == memoryLabel && !events.empty() &&
        memoryChange(trace, trace.events[events.front()]) != 0) {
        row.label += ", at most " + formatBytes(row.memory.emplace(trace, events).peak());
    }
    auto& lanes = row.lanes;
    lanes.emplace_back(trace.events.data()).reserve(events.size());
    for (std::size_t ahead = 16; const auto index : events) {
        if (ahead < events.size()) {
            __builtin_prefetch(&trace.events[events[ahead++]]);
        }
        const Event& event = trace.events[index];
        auto lane = std::ranges::find_if(
            lanes, [&](const Lane& candidate) { return candidate.end() <= event.start; });
        if (lane == lanes.end()) {
            lane = lanes.size() < laneLimit ? lanes.emplace(lanes.end(), trace.events.data())
                                            : lanes.end() - 1;
        }
        lane->append(index);
    }
}

std::string describeProcess(const Process& process) {
    const auto name = process.executable.substr(process.executable.rfind('/') + 1);
    return fmt::format("{}{} ({}){}",
                       process.rank >= 0 ? fmt::format("Rank {}: ", process.rank) : "", name,
                       process.pid, process.host.empty() ? "" : " on " + process.host);
}

constexpr Interval nothing{INT64_MAX, INT64_MIN};

void include(Interval& interval, Interval other) {
    interval = {std::min(interval.start, other.start), std::max(interval.end, other.end)};
}

/// Where the events of one series go.
struct Destination {
    std::array<Members*, 2> rows{};
    bool isGpuWork = false;
};

/// Gives each row its events, and returns a timeline that has only its intervals.
Timeline distribute(const Trace& trace, const std::vector<Destination>& destinations) {
    Interval whole = nothing, gpuWork = nothing;
    for (EventIndex index = 0; const auto& event : trace.events) {
        const auto& [rows, isGpuWork] = destinations[event.series];
        for (auto* row : rows) {
            if (row) {
                row->add(index, event);
            }
        }
        include(isGpuWork ? gpuWork : whole, {event.start, event.end});
        ++index;
    }
    include(whole, gpuWork);
    if (trace.events.empty()) {
        return {};
    }
    return {{}, whole, gpuWork.start == nothing.start ? whole : gpuWork};
}

} // namespace

Timeline buildTimeline(const Trace& trace) {
    const auto ranks = rankKernels(trace);
    std::map<RowKey, Members> members;
    std::map<Members*, std::uint64_t> sizes;
    std::vector<Destination> destinations;
    for (const auto& series : trace.series) {
        auto& rows =
            destinations.emplace_back(Destination{.isGpuWork = isGpuWork(series.kind)}).rows;
        for (std::size_t i = 0;
             const auto& key : rowsOf(series, trace.tracks[series.track], ranks)) {
            sizes[rows.at(i++) = &members[key]] += series.count;
        }
    }
    for (std::uint64_t room = 2 * trace.events.size(); const auto& [row, size] : sizes) {
        row->events.reserve(std::min(size, room)); // a damaged file may claim any count
        room -= std::min(size, room);
    }
    Timeline timeline = distribute(trace, destinations);
    std::vector<std::pair<std::size_t, Members>> unpacked;
    const int top = trace.processes.size() > 1 ? 1 : 0;
    const RowKey* previous = nullptr;
    for (auto& [key, events] : members) {
        const bool newProcess = !previous || previous->process != key.process,
                   newDevice = newProcess || previous->device != key.device;
        if (newProcess && top > 0) {
            timeline.rows.push_back({describeProcess(trace.processes[key.process]), 0});
        }
        if (newDevice && key.device >= 0) {
            const Device* device = trace.deviceOf({key.process, key.device});
            timeline.rows.push_back(
                {fmt::format("GPU {}{}", key.device, device ? ": " + device->name : ""), top});
        }
        const int level = top + (key.device >= 0 ? 1 : 0);
        if (!key.heading.empty() && (newDevice || previous->heading != key.heading)) {
            timeline.rows.push_back({key.heading, level});
        }
        unpacked.emplace_back(timeline.rows.size(), std::move(events));
        timeline.rows.push_back({key.label, level + (key.heading.empty() ? 0 : 1)});
        previous = &key;
    }
    std::ranges::sort(unpacked, std::greater{},
                      [](const auto& row) { return row.second.events.size(); });
    forEachInParallel(unpacked.size(), [&](std::size_t i) {
        packLanes(trace, std::move(unpacked[i].second), timeline.rows[unpacked[i].first]);
    });
    return timeline;
}

std::vector<EventIndex> correlatedEvents(const Trace& trace, EventIndex index) {
    const Event& given = trace.events[index];
    const EventKind kind = trace.kindOf(given);
    std::vector<EventIndex> found;
    if (given.correlation == 0 ||
        !(isCall(kind) || isGpuWork(kind) || kind == EventKind::GraphLaunch)) {
        return found;
    }
    for (const auto& event : trace.events) {
        if (event.correlation == given.correlation &&
            (isCall(kind) ? isGpuWork(trace.kindOf(event)) : isCall(trace.kindOf(event))) &&
            trace.trackOf(event).process == trace.trackOf(given).process) {
            found.push_back(static_cast<EventIndex>(&event - trace.events.data()));
        }
    }
    return found;
}

std::optional<EventIndex> findEvent(const Trace& trace, std::string_view text,
                                    std::optional<EventIndex> from, bool forwards) {
    const auto fold = [](unsigned char c) { return std::tolower(c); };
    std::vector<char> matches;
    for (const auto& series : trace.series) {
        const std::string name = series.kind == EventKind::Copy ? labelOf(series) : series.name;
        matches.push_back(series.kind == EventKind::CallStack ||
                                  std::ranges::search(name, text, {}, fold, fold).empty()
                              ? 0
                              : 1);
    }
    // Those past `from` come first, then those that are reached by wrapping around.
    const std::int64_t sign = forwards ? 1 : -1;
    const auto position = [&](EventIndex i) {
        return std::pair(sign * trace.events[i].start, sign * i);
    };
    const auto order = [&](EventIndex i) {
        return std::pair(from && position(i) <= position(*from), position(i));
    };
    std::optional<EventIndex> best;
    for (EventIndex i = 0; i < trace.events.size(); ++i) {
        if (matches[trace.events[i].series] != 0 && (!best || order(i) < order(*best))) {
            best = i;
        }
    }
    return best;
}

Trace summarizeInterval(const Trace& trace, Interval interval) {
    std::vector<Series> all;
    for (const auto& series : trace.series) {
        all.push_back(series.withoutEvents());
    }
    for (Event event : trace.events) {
        if (event.start >= interval.end ||
            (event.end <= interval.start && event.start < interval.start)) {
            continue;
        }
        const Nanoseconds whole = event.duration();
        event.start = std::max(event.start, interval.start);
        event.end = std::min(event.end, interval.end);
        if (event.duration() < whole) {
            event.value = std::llround(event.value * ratio(event.duration(), whole));
        }
        all[event.series].include(event);
    }
    std::erase_if(all, [](const Series& series) { return series.count == 0; });
    return {trace.processes, trace.devices, trace.tracks, std::move(all)};
}

std::string labelOf(const Series& series) {
    if (series.kind == EventKind::Kernel) {
        return shortName(series.name);
    }
    return series.kind == EventKind::Copy ? "Copy " + series.name : series.name;
}

} // namespace wg
