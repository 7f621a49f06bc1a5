// The tables about a program's steps, its GPUs' metrics, its operators and its host's lines.
#include "core/report/tables.h"
#include "core/timeline/host_lines.h"
#include "core/timeline/metric_levels.h"
#include "core/timeline/operators.h"

namespace wg {

Table stepTable(const Trace& trace, const Analysis& analysis) {
    Table table{"steps",
                {{"index", "Step"},
                 {"start_ns", "Start"},
                 {"duration_ns", "Time"},
                 {"gpu_busy_ns", "GPU busy"},
                 {"steady"},
                 {"kind", "Kind"},
                 {"launches", "Launches"},
                 {"kernel_ns"},
                 {"communication_ns"},
                 {"copy_ns"},
                 {"process_id"},
                 {"device_id"}}};
    for (const JudgedGpu& gpu : *analysis.gpus) {
        for (std::size_t index = 0; index < gpu.steps.all.size(); ++index) {
            const Step& step = gpu.steps.all[index];
            if (analysis.chosen.isChosen() && overlap(step.time, gpu.part.use.span) == 0) {
                continue;
            }
            const Usage& usage = step.usage;
            table.rows.push_back(
                {countCell(index), timeCell(step.time.start), timeCell(step.duration),
                 timeCell(usage.busy), flagCell(step.kind == Step::Steady),
                 textCell(std::string(nameOf(step.kind))), countCell(usage.launches),
                 timeCell(usage.computing - usage.communicating), timeCell(usage.communicating),
                 timeCell(usage.busy - usage.computing),
                 idCell(trace.processes[gpu.whole.process].pid), countCell(gpu.whole.device)});
        }
    }
    return table;
}

Table gpuMetricTable(const Trace& trace, const Analysis& analysis) {
    std::string title = "GPU metric";
    if (!analysis.chosen.isChosen() && leadingGpuWithSteps(analysis.gpus)) {
        title += ", in the steady steps";
    }
    Table table{"gpu_metrics",
                {{"name", title},
                 {"mean", "Mean"},
                 {"lowest", "Lowest"},
                 {"highest", "Highest"},
                 {"unit"},
                 {"sampled_ns"},
                 {"process_id"},
                 {"device_id"}}};
    for (const JudgedGpu& gpu : *analysis.gpus) {
        const Activity activity(trace, gpu.part);
        for (const auto& [metric, levels] : levelsOf(activity)) {
            const GpuMetricKind& kind = kindOf(metric);
            const auto levelCell = [&kind](double level) {
                return Cell{.value = kind.valueOf(level), .text = formatLevel(kind, level)};
            };
            Cell name{.value = std::string(kind.key), .text = std::string(kind.title)};
            if (!activity.name.empty()) {
                name.text += " (" + activity.name + ")";
            }
            table.rows.push_back(
                {name, levelCell(levels.mean), levelCell(static_cast<double>(levels.lowest)),
                 levelCell(static_cast<double>(levels.highest)),
                 textCell(std::string(kind.unit.symbol)), timeCell(levels.sampled),
                 idCell(trace.processes[gpu.whole.process].pid), countCell(gpu.whole.device)});
        }
    }
    return table;
}

Table operatorTable(const Trace& trace, Interval within, const std::stop_token& stop) {
    Table table{"operators",
                {{"gpu_ns", "On the GPU"},
                 {"launches", "Launches"},
                 {"wait_ns", "Waiting"},
                 {"count", "Calls"},
                 {"name", "Operator"}}};
    for (const OperatorTotals& each : totalsByOperator(trace, within, stop)) {
        table.rows.push_back({timeCell(each.onGpu), countCell(each.launches),
                              timeCell(each.waiting), when(each.calls > 0, countCell(each.calls)),
                              textCell(each.name)});
    }
    return table;
}

Table hostLineTable(const Trace& trace, Interval within, const std::stop_token& stop) {
    constexpr std::size_t longestSource = 56;
    Table table{"host_lines",
                {{"gpu_ns", "On the GPU"},
                 {"launches", "Launches"},
                 {"wait_ns", "Waiting"},
                 {"file"},
                 {"line"},
                 {"function"},
                 {"place", "Line"},
                 {"text", "Source"}}};
    for (const HostLineTotals& each : totalsByHostLine(trace, within, stop)) {
        if (each.own.onGpu + each.own.waiting == 0) {
            continue;
        }
        Cell source = optionalTextCell(std::string(sourceOf(hostTraceOf(trace), each.line)));
        source.text = clipped(source.text, longestSource);
        table.rows.push_back({timeCell(each.own.onGpu), countCell(each.own.launches),
                              timeCell(each.own.waiting), optionalTextCell(each.line.file),
                              idCell(each.line.line), textCell(each.line.function),
                              textCell(placeOf(each.line)), std::move(source)});
    }
    return table;
}

} // namespace wg
