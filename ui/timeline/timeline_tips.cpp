#include "ui/timeline/timeline_tips.h"

#include "core/report/tables.h"
#include "core/session/gpu_metric_series.h"
#include "core/session/host_trace.h"
#include "ui/common/widgets.h"

#include <algorithm>
#include <string>
#include <vector>

namespace wg::ui {
namespace {

using TipLines = std::vector<std::string>;

TipLines tipOfEvent(const Trace& trace, const Event& event) {
    const Series& series = trace.seriesOf(event);
    const std::string from = formatTime(event.start);
    if (event.kind == EventKind::Allocation || event.kind == EventKind::Release) {
        return {fmt::format("{} of {} at {}", series.name, formatBytes(event.bytes()), from)};
    }
    TipLines lines{labelOf(series), fmt::format("{}, from {}", formatTime(event.duration()), from)};
    if (series.isWholeGraph()) {
        lines.push_back(fmt::format("Launch {}, with all its nodes timed as one", event.id));
    } else if (series.isTracingCost()) {
        lines.emplace_back(series.isDerived() ? "An estimate. Findings leave it out."
                                              : "Findings leave it out.");
    } else if (event.isLaunch()) {
        lines.push_back(fmt::format("Launch {}: {}", event.id, describeShape(series.shape)));
        lines.emplace_back("Double-click to open the kernel");
    } else if (isGpuWork(event.kind)) {
        lines.push_back(fmt::format("{} at {}", formatBytes(event.bytes()),
                                    formatRate(ratio(event.bytes() * 1e9, event.duration()))));
    } else if (event.kind == EventKind::Sampled) {
        lines.emplace_back(series.hasFlag(sample_flags::asleep) ? "Asleep" : "Running");
    } else if (series.hasFlag(event_flags::failed)) {
        lines.push_back(fmt::format("Failed with error {}", event.result()));
    }
    return lines;
}

/// `counter` is a series of it. Only the memory in use is derived.
std::string tipOfCounter(Extremes values, const Series& counter) {
    const auto format = [&](std::int64_t value) {
        if (const GpuMetricKind* metric = gpuMetricOf(counter)) {
            return formatLevel(*metric, static_cast<double>(value));
        }
        const bool isMemory = counter.isDerived() || counter.symbol == liveTensors.key ||
                              counter.symbol == reservedForTensors.key;
        return isMemory ? formatBytes(value) : formatNumber(value);
    };
    std::string text = format(values.lowest);
    if (values.highest != values.lowest) {
        text += " to " + format(values.highest);
    }
    return counter.name + ": " + text;
}

std::string tipOfBusyChart(TimelineScene& scene, std::size_t gpu, int x) {
    const auto [shares, isExact] = scene.busyChart(gpu);
    const float share = shares[std::clamp(x - scene.labelWidth(), 0, scene.plotWidth() - 1)];
    return fmt::format("Busy for {}{} of these {}", isExact ? "" : "at least ",
                       formatPercent(std::min(share, 1.0F)), formatTime(scene.scale()));
}

TipLines tipOfLabel(const TimelineScene& scene, const RowLayout::Row& row, int x) {
    if (x >= scene.labelWidth() - TimelineScene::markWidth) {
        return {row.isPinned ? "Unpin this row (P)" : "Pin this row to the top (P)"};
    }
    TipLines lines{row.label};
    if (row.gpu) {
        lines.emplace_back("The share of the time in which a kernel, a copy or a memset runs. Work "
                           "that overlaps counts once.");
    }
    if (row.events != noRow) {
        const EventRow& events = scene.trace().rows[row.events];
        Totals sum;
        for (const SeriesId series : events.series) {
            sum.include(scene.trace().series[series].totals());
        }
        lines.push_back(counted(sum.count, "event"));
        // Events that lie within each other have no sum that means anything.
        if (sum.total > 0 && (events.lanes == 1 || events.isNamed())) {
            lines.back() += ", " + formatTime(sum.total) + " in all";
        }
    }
    if (row.canFold()) {
        lines.emplace_back(row.isFolded ? "Click to unfold (Space)" : "Click to fold (Space)");
    }
    return lines;
}

} // namespace

QString timelineTipAt(TimelineScene& scene, QPoint point) {
    if (point.y() < scene.rulerHeight()) {
        return "Drag here to measure a range";
    }
    const auto strip = scene.layout.stripAt(point.y());
    if (!strip || scene.layout.rowOf(*strip).isHeading()) {
        return {};
    }
    const RowLayout::Row& row = scene.layout.rowOf(*strip);
    if (point.x() < scene.labelWidth()) {
        return qs(join(tipOfLabel(scene, row, point.x()), "\n"));
    }
    if (row.gpu) {
        return qs(tipOfBusyChart(scene, *row.gpu, point.x()));
    }
    const Trace& trace = scene.trace();
    TipLines lines;
    if (const auto event = scene.eventAt(point)) {
        lines = tipOfEvent(trace, *event);
    }
    if (row.counter != noRow) {
        if (const auto values = scene.counterAt(row.counter, point.x())) {
            lines.push_back(
                tipOfCounter(*values, trace.series[trace.rows[row.counter].series.front()]));
        }
    }
    return qs(join(lines, "\n"));
}

} // namespace wg::ui
