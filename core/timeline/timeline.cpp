#include "core/timeline/timeline.h"

#include "core/base/text.h"
#include "core/session/gpu_metric_series.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace wg {
namespace {

/// The parts of a thread's or a device's rows, from the top down.
enum class Section {
    Pauses,
    RangesOnTheGpu,
    GraphLaunches,
    TracingCost,
    Threads,
    OtherProcesses,
    Streams,
    Copies,
    Paging,
    Synchronisation,
    Memory,
    Counters,
    Kernels,
    Overhead,
};

/// Orders the rows of one device, or of the host.
struct Position {
    Section section = Section::Threads;
    std::int64_t number = 0; ///< Of the thread or the stream, or a kernel's rank.
    int withinThread = 0;
    std::string label;
    std::string heading; ///< Of the group that the row is in, if it is in one.
    auto operator<=>(const Position&) const = default;
};

struct PlacedRow {
    std::uint32_t process = 0;
    int device = 0;
    Position position;
    RowId events = noRow, counter = noRow;
    auto operator<=>(const PlacedRow&) const = default;
};

std::string trackName(const Track& track, std::string_view noun) {
    if (track.name.empty()) {
        return fmt::format("{} {}", noun, track.lane);
    }
    return fmt::format("{} ({} {})", track.name, noun, track.lane);
}

std::string rangeLabel(const Series& series, const std::string& where) {
    const std::string& domain = series.symbol;
    if (series.hasFlag(event_flags::notNvtx)) {
        return domain + where;
    }
    if (domain.empty()) {
        return "NVTX" + where;
    }
    return "NVTX" + where + ": " + domain;
}

Position onThread(const Track& track, int order, std::string label) {
    return {.section = Section::Threads,
            .number = track.lane,
            .withinThread = order,
            .label = std::move(label),
            .heading = trackName(track, "Thread")};
}

Position positionOfSamples(const Series& series, const Track& track) {
    if (series.hasFlag(sample_flags::ofOtherProcess)) {
        return {.section = Section::OtherProcesses,
                .number = track.lane,
                .label = track.name,
                .heading = "Other processes"};
    }
    if (series.kind == EventKind::Collection) {
        return onThread(track, -1, "Garbage collection");
    }
    return onThread(track, -2, "Sampled line");
}

/// `series` is any of the row's.
Position positionByPlace(const Series& series, const Track& track) {
    const auto in = [](Section section, std::string label) {
        return Position{.section = section, .label = std::move(label)};
    };
    switch (series.kind) {
    case EventKind::Pause:
        return in(Section::Pauses, series.isSavingPause() ? "Warpglass saving" : "Recording off");
    case EventKind::GpuRange: return in(Section::RangesOnTheGpu, rangeLabel(series, " on the GPU"));
    case EventKind::GraphLaunch: return in(Section::GraphLaunches, "Graph launches");
    case EventKind::Sampled:
    case EventKind::Collection: return positionOfSamples(series, track);
    case EventKind::Range: return onThread(track, 0, rangeLabel(series, ""));
    case EventKind::RuntimeCall: return onThread(track, 1, "Runtime API");
    case EventKind::DriverCall: return onThread(track, 2, "Driver API");
    case EventKind::CallStack: return onThread(track, 3, "Call stacks");
    case EventKind::Kernel:
    case EventKind::Copy:
    case EventKind::Memset:
        return {
            .section = Section::Streams, .number = track.lane, .label = trackName(track, "Stream")};
    case EventKind::Migration:
    case EventKind::PageFault: return in(Section::Paging, series.name);
    case EventKind::Synchronization: return in(Section::Synchronisation, "Synchronisation");
    case EventKind::Allocation:
    case EventKind::Release: return in(Section::Memory, "Memory");
    case EventKind::Counter: return in(Section::Counters, series.name);
    case EventKind::Overhead:
        if (series.isDerived()) {
            return in(Section::TracingCost, "Tracing, estimated");
        }
        return in(Section::Overhead, "Overhead");
    }
    return {};
}

/// The label has the row's scale.
Position positionOfMetric(const GpuMetricKind& metric, const EventRow& row) {
    std::string label(metric.title);
    if (metric.unit != gpu_units::percent) {
        label += ", to " + formatLevel(metric, static_cast<double>(row.highest));
    }
    return {.section = Section::Counters,
            .number = static_cast<std::int64_t>(metric.metric),
            .label = std::move(label),
            .heading = "GPU metrics"};
}

Position positionOf(const Trace& trace, RowId id) {
    const EventRow& row = trace.rows[id];
    const Series& series = trace.series[row.series.front()];
    if (const GpuMetricKind* metric = gpuMetricOf(series)) {
        return positionOfMetric(*metric, row);
    }
    if (!row.isNamed()) {
        return positionByPlace(series, trace.tracks[series.track]);
    }
    if (series.kind != EventKind::Kernel) {
        return {.section = Section::Copies, .label = labelOf(series)};
    }
    // Rows of kernels are numbered by their time.
    return {.section = Section::Kernels,
            .number = id,
            .label = row.kind == EventRow::OtherKernels ? "Other kernels" : labelOf(series),
            .heading = "Kernels"};
}

bool isMemoryInUse(const Trace& trace, const EventRow& row) {
    return row.kind == EventRow::Counter && trace.series[row.series.front()].isDerived();
}

/// The memory in use goes behind the allocations that it follows from. Any other counter has a row
/// to itself.
std::vector<PlacedRow> placeRows(const Trace& trace) {
    std::vector<PlacedRow> placed;
    std::map<std::pair<std::uint32_t, int>, RowId> memoryInUse;
    for (RowId id = 0; id < trace.rows.size(); ++id) {
        const EventRow& row = trace.rows[id];
        if (row.series.empty()) {
            continue;
        }
        const Track& track = trace.tracks[trace.series[row.series.front()].track];
        if (isMemoryInUse(trace, row)) {
            memoryInUse[{track.process, track.device}] = id;
            continue;
        }
        PlacedRow& place = placed.emplace_back(PlacedRow{
            .process = track.process, .device = track.device, .position = positionOf(trace, id)});
        (row.kind == EventRow::Counter ? place.counter : place.events) = id;
    }
    for (PlacedRow& place : placed) {
        const auto counter = memoryInUse.find({place.process, place.device});
        if (place.position.section == Section::Memory && counter != memoryInUse.end()) {
            place.counter = counter->second;
            place.position.label += ", at most " + formatBytes(trace.rows[place.counter].highest);
        }
    }
    std::ranges::sort(placed);
    return placed;
}

std::string describeProcess(const Process& process) {
    std::string text;
    if (process.rank >= 0) {
        text = fmt::format("Rank {}: ", process.rank);
    }
    const auto name = process.executable.substr(process.executable.rfind('/') + 1);
    text += fmt::format("{} ({})", name, process.pid);
    if (!process.host.empty()) {
        text += " on " + process.host;
    }
    return text;
}

std::string describeGpu(const Trace& trace, const PlacedRow& row) {
    if (const Device* device = trace.deviceOf({row.process, row.device})) {
        return fmt::format("GPU {}: {}", row.device, device->name);
    }
    return fmt::format("GPU {}", row.device);
}

std::vector<TimelineRow> withHeadings(const Trace& trace, const std::vector<PlacedRow>& placed) {
    std::vector<TimelineRow> rows;
    const PlacedRow* previous = nullptr;
    for (const PlacedRow& row : placed) {
        const std::string& heading = row.position.heading;
        const bool isNewProcess = !previous || previous->process != row.process;
        const bool isNewDevice = isNewProcess || previous->device != row.device;
        const bool isNewGroup = isNewDevice || previous->position.heading != heading;
        int level = 0;
        const auto goUnder = [&](bool isNew, const auto& describe) {
            if (isNew) {
                rows.push_back({.label = describe(), .level = level});
            }
            ++level;
        };
        if (trace.processes.size() > 1) {
            goUnder(isNewProcess, [&] { return describeProcess(trace.processes[row.process]); });
        }
        if (row.device >= 0) {
            goUnder(isNewDevice, [&] { return describeGpu(trace, row); });
        }
        if (!heading.empty()) {
            goUnder(isNewGroup, [&] { return heading; });
        }
        rows.push_back({row.position.label, level, row.events, row.counter});
        previous = &row;
    }
    return rows;
}

} // namespace

Timeline buildTimeline(const Trace& trace) {
    Interval whole = noTime, gpuWork = noTime;
    for (const auto& series : trace.series) {
        whole.include(series.span);
        if (isGpuWork(series.kind)) {
            gpuWork.include(series.span);
        }
    }
    if (whole == noTime) {
        return {};
    }
    return {.rows = withHeadings(trace, placeRows(trace)),
            .whole = whole,
            .gpuWork = gpuWork == noTime ? whole : gpuWork};
}

std::string labelOf(const Series& series) {
    switch (series.kind) {
    case EventKind::Kernel: return shortName(series.name);
    case EventKind::Copy: return "Copy " + series.name;
    default: return series.name;
    }
}

} // namespace wg
