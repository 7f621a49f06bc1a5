#include "core/session/write/rows.h"

#include "core/session/gpu_metric_series.h"

#include <map>

namespace wg {
namespace {

/// More would not fit a screen, and each takes room in every tile.
constexpr std::size_t mostKernelsByName = 40;

/// The kinds of event that share rows go by the name of one of them.
EventKind familyOf(EventKind kind) {
    switch (kind) {
    case EventKind::Copy:
    case EventKind::Memset: return EventKind::Kernel;
    case EventKind::Release: return EventKind::Allocation;
    case EventKind::PageFault: return EventKind::Migration;
    case EventKind::Collection: return EventKind::Sampled;
    default: return kind;
    }
}

struct BandKey {
    std::uint32_t process = 0;
    int device = 0;
    EventKind family = EventKind::Kernel;
    std::uint32_t thread = 0;
    auto operator<=>(const BandKey&) const = default;
};

BandKey bandOf(const Series& series, const Track& track) {
    const bool isOfAThread =
        isCall(series.kind) || series.kind == EventKind::Range || isFromSampler(series.kind);
    return {.process = track.process,
            .device = track.device,
            .family = familyOf(series.kind),
            .thread = isOfAThread ? track.lane : 0};
}

/// What tells the rows of one band apart.
struct RowKey {
    BandKey band;
    EventRow::Kind kind = EventRow::ByPlace;
    std::uint64_t number = 0;
    std::string_view name;
    auto operator<=>(const RowKey&) const = default;
};

RowKey ownRowOf(const Series& series, const Track& track) {
    const BandKey band = bandOf(series, track);
    switch (band.family) {
    case EventKind::Kernel: return {.band = band, .number = track.lane};
    case EventKind::Range:
    case EventKind::GpuRange:
        return {.band = band, .number = series.flags & event_flags::notNvtx, .name = series.symbol};
    case EventKind::Pause: return {.band = band, .number = series.flags & event_flags::saving};
    case EventKind::Overhead: return {.band = band, .number = series.flags & event_flags::derived};
    case EventKind::Migration: return {.band = band, .name = series.name};
    case EventKind::Counter: return {.band = band, .kind = EventRow::Counter, .name = series.name};
    case EventKind::Sampled:
        // In the one row of another process's thread, collections lie under its samples.
        return {.band = band,
                .number = series.kind == EventKind::Collection &&
                          !series.hasFlag(sample_flags::ofOtherProcess)};
    default: return {.band = band};
    }
}

/// Each kernel's place among all, by their time.
std::map<std::string_view, std::size_t> rankKernels(const Trace& trace) {
    std::map<std::string_view, Nanoseconds> totals;
    for (const auto& series : trace.series) {
        if (series.kind == EventKind::Kernel) {
            totals[series.name] += series.total;
        }
    }
    std::vector<std::pair<std::string_view, Nanoseconds>> sorted(totals.begin(), totals.end());
    std::ranges::stable_sort(sorted, std::greater{}, [](const auto& each) { return each.second; });
    std::map<std::string_view, std::size_t> ranks;
    for (const auto& [name, total] : sorted) {
        ranks.emplace(name, ranks.size());
    }
    return ranks;
}

std::optional<RowKey> namedRowOf(const Series& series, const Track& track,
                                 const std::map<std::string_view, std::size_t>& ranks) {
    const BandKey band = bandOf(series, track);
    if (series.kind == EventKind::Copy) {
        constexpr std::uint64_t apartFromKernels = mostKernelsByName;
        return RowKey{band, EventRow::ByName, apartFromKernels, series.name};
    }
    if (series.kind != EventKind::Kernel) {
        return std::nullopt;
    }
    if (const std::size_t rank = ranks.at(series.name); rank < mostKernelsByName) {
        return RowKey{.band = band, .kind = EventRow::ByName, .number = rank};
    }
    return RowKey{.band = band, .kind = EventRow::OtherKernels};
}

} // namespace

void assignRows(Trace& trace) {
    const auto ranks = rankKernels(trace);
    std::map<RowKey, std::vector<RowId*>> members; // where each row's id has to go
    for (auto& series : trace.series) {
        if (series.kind == EventKind::CallStack) {
            continue;
        }
        const Track& track = trace.tracks[series.track];
        members[ownRowOf(series, track)].push_back(&series.row);
        if (const auto named = namedRowOf(series, track, ranks)) {
            members[*named].push_back(&series.namedRow);
        }
    }
    std::map<BandKey, std::uint32_t> bands;
    for (const auto& [key, ids] : members) {
        for (RowId* id : ids) {
            *id = trace.rows.size();
        }
        const std::uint32_t band = bands.try_emplace(key.band, bands.size()).first->second;
        trace.rows.push_back({.kind = key.kind, .band = band});
    }
    // A share is drawn against all the time, however little it reaches.
    for (const Series& series : trace.series) {
        const GpuMetricKind* metric = gpuMetricOf(series);
        if (metric && metric->unit == gpu_units::percent) {
            trace.rows[series.row].highest = gpu_units::allTheTime;
        }
    }
}

void LanePacker::place(Event& event) {
    const Series& series = trace_.seriesOf(event);
    if (series.row == noRow) {
        return;
    }
    if (EventRow& row = trace_.rows[series.row]; row.kind == EventRow::Counter) {
        row.lowest = std::min(row.lowest, event.level());
        row.highest = std::max(row.highest, event.level());
        return;
    }
    event.lane = takeLane(series.row, event);
    if (series.namedRow != noRow) {
        event.namedLane = takeLane(series.namedRow, event);
    }
}

std::uint16_t LanePacker::takeLane(RowId id, const Event& event) {
    auto& ends = laneEnds_[id];
    std::uint16_t lane = 0;
    while (lane < ends.size() && ends[lane] > event.start && lane + 1U < EventRow::mostLanes) {
        ++lane;
    }
    if (lane == ends.size()) {
        ends.push_back(event.end);
        trace_.rows[id].lanes = ends.size();
    }
    ends[lane] = std::max(ends[lane], event.end);
    return lane;
}

} // namespace wg
