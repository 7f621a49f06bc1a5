#include "core/report/nvprof_report.h"

#include "core/base/text.h"

#include <fmt/format.h>

#include <cmath>

namespace wg::nvprof {
namespace {

using enum Field::Kind;

class ProcessReport {
public:
    ProcessReport(const Trace& trace, std::uint32_t process, const Layouts& layouts)
        : trace_(trace), process_(process), layouts_(layouts), csv_(layouts.style.csv) {}

    std::string summary() const {
        Table table{{{"Type", 16},
                     {"Time(%)", 7, Percent},
                     {"Time", 8, Time},
                     {"Calls", 8, Count},
                     {"Avg", 8, Time},
                     {"Min", 8, Time},
                     {"Max", 8, Time},
                     {"Name"}}};
        std::string before, after;
        if (layouts_.gpuSummary && !addTotals(table, "GPU activities", isGpuWork)) {
            before = "No kernels were profiled.\n";
        }
        if (layouts_.apiSummary && !addTotals(table, "API calls", isCall)) {
            after = "No API activities were profiled.\n";
        }
        return before + (table.rows.empty() ? "" : print(table, layouts_.style)) + after;
    }

    std::string trace() const {
        Table table{{{"Start", 8, Time}, {"Duration", 8, Time}}};
        const auto add = [&](const std::vector<Field>& more) {
            table.fields.insert(table.fields.end(), more.begin(), more.end());
        };
        if (layouts_.gpuTrace && csv_) {
            for (const char* title :
                 {"Grid X", "Grid Y", "Grid Z", "Block X", "Block Y", "Block Z"}) {
                add({{title, 0, Count}});
            }
        } else if (layouts_.gpuTrace) {
            add({{"Grid Size", 19}, {"Block Size", 14}});
        }
        if (layouts_.gpuTrace) {
            add({{csv_ ? "Registers Per Thread" : "Regs*", 8, Count},
                 {csv_ ? "Static SMem" : "SSMem*", 8, Size},
                 {csv_ ? "Dynamic SMem" : "DSMem*", 8, Size},
                 {"Size", 8, Size},
                 {"Throughput", 10, Rate},
                 {"SrcMemType", 10},
                 {"DstMemType", 10},
                 {"Device", 15},
                 {"Context", 8},
                 {"Stream", 8}});
        }
        add({{"Name"}});
        if (csv_) {
            add({{"Correlation_ID", 0, Count}});
        }

        std::vector<const Event*> events;
        for (const auto& event : trace_.events) {
            if (const Series& series = trace_.seriesOf(event);
                shows(series) && ((layouts_.gpuTrace && isGpuWork(series.kind)) ||
                                  (layouts_.apiTrace && isCall(series.kind)))) {
                events.push_back(&event);
            }
        }
        if (events.empty()) {
            return layouts_.gpuTrace ? "No kernels were profiled.\n"
                                     : "No API activities were profiled.\n";
        }
        std::ranges::stable_sort(events, {}, &Event::start);
        for (const auto* event : events) {
            table.rows.push_back(traceRow(*event));
        }
        return print(table, layouts_.style) +
               (layouts_.gpuTrace && !csv_
                    ? "\nRegs: registers for each thread.\nSSMem, DSMem: static and "
                      "dynamic shared memory for each block.\n"
                    : "");
    }

private:
    static std::string nameOf(const Series& series) {
        if (series.kind == EventKind::Memset) {
            return "[CUDA memset]";
        }
        return series.kind == EventKind::Copy ? "[CUDA memcpy " + series.name + "]" : series.name;
    }

    bool shows(const Series& series) const {
        const Track& track = trace_.tracks[series.track];
        return track.process == process_ && series.count > 0 &&
               (track.device < 0 || layouts_.devices.empty() ||
                layouts_.devices.contains(track.device));
    }

    bool addTotals(Table& table, const std::string& type, bool (*belongs)(EventKind)) const {
        struct Total {
            double time = 0, calls = 0, shortest = INFINITY, longest = 0;
        };
        std::map<std::string, Total> byName;
        double all = 0;
        for (const auto& series : trace_.series) {
            if (!belongs(series.kind) || !shows(series)) {
                continue;
            }
            Total& sum = byName[nameOf(series)];
            sum = {sum.time + series.total, sum.calls + series.count,
                   std::min<double>(sum.shortest, series.shortest),
                   std::max<double>(sum.longest, series.longest)};
            all += series.total;
        }
        std::vector<std::pair<std::string, Total>> sorted(byName.begin(), byName.end());
        std::ranges::stable_sort(sorted, std::greater{},
                                 [](const auto& entry) { return entry.second.time; });
        for (const auto& [name, sum] : sorted) {
            table.rows.push_back({csv_                           ? type
                                  : name == sorted.front().first ? type + ":"
                                                                 : "",
                                  100 * ratio(sum.time, all), sum.time, sum.calls,
                                  sum.time / sum.calls, sum.shortest, sum.longest, name});
        }
        return !sorted.empty();
    }

    static Value memoryKind(const Series& series, std::size_t letter) {
        if (series.kind == EventKind::Memset) {
            return letter == 0 ? Value("Device") : Value();
        }
        if (series.kind != EventKind::Copy || series.name.size() != 4) {
            return {};
        }
        if ((series.flags & event_flags::migration) != 0) {
            return "Managed";
        }
        return series.name[letter] != 'H'                    ? "Device"
               : (series.flags & event_flags::pageable) != 0 ? "Pageable"
                                                             : "Pinned";
    }

    std::vector<Value> traceRow(const Event& event) const {
        const Series& series = trace_.seriesOf(event);
        const Track& track = trace_.trackOf(event);
        const bool isKernel = series.kind == EventKind::Kernel, onGpu = isGpuWork(series.kind);
        const auto when = [](bool applies, double value) {
            return applies ? Value(value) : Value();
        };
        std::vector<Value> row{when(true, event.start), when(true, event.duration())};
        if (layouts_.gpuTrace) {
            const LaunchShape& shape = series.shape;
            for (const auto& [x, y, z] : {shape.grid, shape.block}) {
                if (csv_) {
                    row.insert(row.end(),
                               {when(isKernel, x), when(isKernel, y), when(isKernel, z)});
                } else {
                    row.push_back(isKernel ? fmt::format("({} {} {})", x, y, z) : Value());
                }
            }
            row.insert(row.end(),
                       {when(isKernel, shape.registers), when(isKernel, shape.staticShared),
                        when(isKernel, shape.dynamicShared), when(onGpu && !isKernel, event.value),
                        when(onGpu && !isKernel && event.duration() > 0,
                             ratio(1e9 * event.value, event.duration())),
                        memoryKind(series, 0), memoryKind(series, 3),
                        onGpu ? deviceName(trace_, track).substr(0, csv_ ? std::string::npos : 15)
                              : Value(),
                        Value(), onGpu ? std::to_string(track.lane) : Value()});
        }
        row.emplace_back(nameOf(series) +
                         (isKernel && !csv_ ? fmt::format(" [{}]", event.correlation) : ""));
        if (csv_) {
            row.push_back(when(true, event.correlation));
        }
        return row;
    }

    const Trace& trace_;
    std::uint32_t process_;
    const Layouts& layouts_;
    bool csv_;
};

} // namespace

std::string prefix(std::int64_t pid) {
    return pid == 0 ? "======== " : fmt::format("=={}== ", pid);
}

std::string deviceName(const Trace& trace, const Track& track) {
    const Device* device = trace.deviceOf(track);
    return fmt::format("{} ({})", device ? device->name : "GPU", track.device);
}

std::string report(const Session& session, const Layouts& layouts, bool wasRun) {
    const Trace& trace = session.trace;
    std::set<std::uint32_t> processes;
    for (const auto& series : trace.series) {
        if (isCall(series.kind) || isGpuWork(series.kind)) {
            processes.insert(trace.tracks[series.track].process);
        }
    }
    std::string text;
    for (const auto process : processes) {
        const auto pid = trace.processes[process].pid;
        const std::string start = prefix(wasRun || processes.size() > 1 ? pid : 0),
                          command = printable(join(session.recording.command.arguments, " "));
        if (wasRun) {
            text += fmt::format(
                "{0}NVPROF is profiling process {1}, command: {2}\n{0}Profiling application: {2}\n",
                start, pid, command);
        }
        text += start + "Profiling result:\n";
        const ProcessReport writer(trace, process, layouts);
        std::vector<std::string> parts{writer.summary(),
                                       printRequests(session, process, layouts, start)};
        if ((layouts.gpuTrace && layouts.requests.empty()) || layouts.apiTrace) {
            parts.push_back(writer.trace());
        }
        std::erase(parts, "");
        text += join(parts, "\n");
    }
    return text;
}

} // namespace wg::nvprof
