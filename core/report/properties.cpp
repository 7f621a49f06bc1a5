// One event's properties.
#include "core/analysis/occupancy.h"
#include "core/base/text.h"
#include "core/report/tables.h"
#include "core/timeline/memory_level.h"

#include <fmt/format.h>

namespace wg {

namespace {

double memoryAfter(const Trace& trace, const Event& change) {
    double bytes = 0;
    for (const auto& event : trace.events) {
        if (trace.seriesOf(event).track == trace.seriesOf(change).track &&
            event.start <= change.start) {
            bytes += static_cast<double>(memoryChange(trace, event));
        }
    }
    return bytes;
}

const std::string* callStackOf(const Trace& trace, const Event& launch) {
    if (launch.correlation == 0 ||
        std::ranges::count(trace.series, EventKind::CallStack, &Series::kind) == 0) {
        return nullptr;
    }
    for (const auto& event : trace.events) {
        if (event.correlation == launch.correlation &&
            trace.kindOf(event) == EventKind::CallStack &&
            trace.trackOf(event).process == trace.trackOf(launch).process) {
            return &trace.seriesOf(event).name;
        }
    }
    return nullptr;
}

} // namespace

Table propertyTable(const Session& session, EventIndex index) {
    const Trace& trace = session.trace;
    const Event& event = trace.events[index];
    const Series& series = trace.seriesOf(event);
    const Track& track = trace.trackOf(event);
    const Device* device = trace.deviceOf(track);
    Table table{"properties", {{"name", "Property"}, {"value", "Value"}}};
    const auto add = [&](std::string name, std::string value) {
        table.rows.push_back({textCell(std::move(name)), textCell(std::move(value))});
    };
    constexpr std::array kinds{"Kernel",
                               "Copy",
                               "Memset",
                               "Runtime call",
                               "Driver call",
                               "Synchronisation",
                               "NVTX range",
                               "Profiler overhead",
                               "Allocation",
                               "Release",
                               "Migration",
                               "Page faults",
                               "Pause",
                               "Call stack",
                               "NVTX range, on the GPU",
                               "Graph"};
    add(kinds.at(static_cast<std::size_t>(series.kind)), series.name);
    add("Start", formatCount(event.start) + " ns");
    add("Duration",
        formatTime(event.duration()) +
            ((series.flags & event_flags::unfinished) != 0 ? ", still open at the end" : ""));
    if (series.kind != EventKind::Kernel && !series.symbol.empty()) {
        add("Domain", series.symbol);
    }
    if (series.count > 1) {
        add("Alike on this row",
            fmt::format("{}, from {} to {}", formatCount(series.count), formatTime(series.shortest),
                        formatTime(series.longest)));
    }
    add("Process", fmt::format("{} ({})", trace.processes[track.process].executable,
                               trace.processes[track.process].pid));
    if (track.lane != 0) {
        add(track.device < 0 ? "Thread" : "Stream",
            std::to_string(track.lane) + (track.name.empty() ? "" : ": " + track.name));
    }

    if (series.kind == EventKind::Kernel) {
        const LaunchShape& shape = series.shape;
        add("Launch",
            std::to_string(trace.idOf(event)) + (event.value != 0 ? ", a node of a graph" : ""));
        add("Shape", describeShape(shape));
        add("Registers", fmt::format("{} a thread", shape.registers));
        add("Shared memory", fmt::format("{} static, {} dynamic", formatBytes(shape.staticShared),
                                         formatBytes(shape.dynamicShared)));
        add("Local memory", formatBytes(shape.localBytes) + " a thread");
        if (const auto fit =
                device ? theoreticalOccupancy(device->properties, shape) : std::nullopt) {
            add("Possible occupancy", formatPercent(fit->fraction));
        }
        add("Symbol", series.symbol);
        const auto* profile = session.profileOf(trace.idOf(event));
        for (const Measurement measurement : launchMeasurements) {
            const bool tried = profile && profile->outcomes.contains(measurement);
            const auto note = tried ? profile->outcomes.at(measurement).note : "Not collected";
            add(fmt::format("Pass: {}", nameOf(measurement)), note.empty() ? "Collected" : note);
        }
    } else if (isCall(series.kind)) {
        add("Result", event.value == 0 ? "Success" : fmt::format("Error {}", event.value));
    } else if (series.kind == EventKind::Pause) {
        add("Left out", counted(event.value, "launch", "launches"));
    } else if (series.kind == EventKind::GpuRange || series.kind == EventKind::GraphLaunch) {
        add("Kernels, copies and memsets", formatCount(event.value));
    } else if (event.value > 0) {
        add("Size", series.kind == EventKind::PageFault ? counted(event.value, "fault")
                                                        : formatBytes(event.value));
        if (isGpuWork(series.kind)) {
            add("Rate", formatRate(ratio(event.value * 1e9, event.duration())));
        }
        if (series.kind == EventKind::Copy) {
            if (series.name.find('H') != std::string::npos) {
                add("Host memory",
                    (series.flags & event_flags::pageable) != 0 ? "Pageable" : "Pinned");
            }
            add("Asked to be",
                (series.flags & event_flags::asynchronous) != 0 ? "Asynchronous" : "Synchronous");
        }
    }
    if (memoryChange(trace, event) != 0) {
        add("In use afterwards", formatBytes(memoryAfter(trace, event)));
    }
    if (const auto* stack = callStackOf(trace, event)) {
        add("Launched from", *stack);
    }
    if (device) {
        const DeviceProperties& p = device->properties;
        add("GPU", fmt::format("{}, compute capability {}.{}", device->name, p.major, p.minor));
        add("Multiprocessors",
            fmt::format("{} at {} MHz", p.multiprocessors, p.clockKilohertz / 1000));
        add("Device memory",
            fmt::format("{} at {}, with {} of L2", formatBytes(p.memoryBytes),
                        formatRate(p.memoryBytesPerSecond), formatBytes(p.l2Bytes)));
    }
    return table;
}

} // namespace wg
