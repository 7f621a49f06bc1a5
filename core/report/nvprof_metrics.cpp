// Events and metrics under nvprof's names, titles and layouts.
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/report/nvprof_report.h"
#include "core/report/table.h"

#include <numeric>

namespace wg::nvprof {
namespace {

/// Scripts look for these words, so they are nvprof's.
std::string titleOf(const Metric& metric) {
    static const std::map<std::string_view, const char*> titles{
        {"shared_efficiency", "Shared Memory Efficiency"},
        {"shared_load_transactions", "Shared Load Transactions"},
        {"shared_store_transactions", "Shared Store Transactions"},
        {"shared_load_transactions_per_request", "Shared Memory Load Transactions Per Request"},
        {"shared_store_transactions_per_request", "Shared Memory Store Transactions Per Request"},
        {"gld_efficiency", "Global Memory Load Efficiency"},
        {"gst_efficiency", "Global Memory Store Efficiency"},
        {"gld_transactions", "Global Load Transactions"},
        {"gst_transactions", "Global Store Transactions"},
        {"gld_transactions_per_request", "Global Load Transactions Per Request"},
        {"gst_transactions_per_request", "Global Store Transactions Per Request"},
        {"gld_throughput", "Global Load Throughput"},
        {"gst_throughput", "Global Store Throughput"},
        {"warp_nonpred_execution_efficiency", "Warp Non-Predicated Execution Efficiency"},
        {"sm_efficiency", "Multiprocessor Activity"},
        {"ipc", "Executed IPC"},
        {"inst_executed", "Instructions Executed"},
        {"inst_per_warp", "Instructions per warp"},
        {"flop_count_sp", "Floating Point Operations(Single Precision)"},
        {"flop_count_dp", "Floating Point Operations(Double Precision)"},
        {"dram_read_throughput", "Device Memory Read Throughput"},
        {"dram_write_throughput", "Device Memory Write Throughput"},
        {"l2_tex_hit_rate", "L2 Cache Hit Rate"}};
    if (titles.contains(metric.name)) {
        return titles.at(metric.name);
    }
    if (metric.name.find("__") != std::string::npos) {
        return "Hardware Metric";
    }
    const bool isStall = metric.name.starts_with("stall_");
    std::string title = metric.name.substr(isStall ? 6 : 0);
    for (char previous = ' '; char& c : title) {
        previous = c = c == '_' ? ' ' : previous == ' ' ? static_cast<char>(std::toupper(c)) : c;
    }
    return isStall          ? "Issue Stall Reasons (" + title + ")"
           : metric.derived ? title + " (derived)"
                            : title;
}

std::string valueText(const Metric& metric, double value, bool csv) {
    switch (metric.unit) {
    case Metric::Count: return fmt::format("{:.0f}", value);
    case Metric::Percent: return fmt::format("{:.{}f}%", value, csv ? 6 : 2);
    case Metric::BytesPerSecond: return sizeText(value) + "/s";
    default: return fmt::format("{:f}", value);
    }
}

/// As in nvprof, a ratio of things that a launch never did is 0.
std::optional<double> valueOf(const Metric& metric, const LaunchFacts& launch) {
    const bool collected = std::ranges::any_of(metric.measurements, [&](Measurement measurement) {
        return launch.profile.has(measurement);
    });
    const bool isRatio = metric.name.ends_with("_per_request") ||
                         (metric.name.ends_with("_efficiency") &&
                          metric.measurements.front() != Measurement::Counters);
    const auto value = metric.valueFor(launch);
    return !value && collected && isRatio ? 0 : value;
}

struct Results {
    std::vector<Metric> metrics;
    std::map<LaunchId, std::map<std::size_t, double>> values; ///< By the metric's place.
    std::set<LaunchId> wanted;
};

Results gather(const Session& session, std::uint32_t process, const Layouts& layouts,
               bool ofEvents) {
    Results results;
    const auto known = metricsOf(session);
    for (const auto& request : layouts.requests) {
        if (request.areEvents != ofEvents) {
            continue;
        }
        std::set<std::size_t> places;
        for (const auto& metric : select(request, known)) {
            const auto place = std::ranges::find(results.metrics, metric.name, &Metric::name);
            places.insert(place - results.metrics.begin());
            if (place == results.metrics.end()) {
                results.metrics.push_back(metric);
            }
        }
        for (const auto id : request.launches) {
            if (session.trace.trackOf(session.trace.launch(id)).process != process) {
                continue;
            }
            results.wanted.insert(id);
            if (!session.profileOf(id)) {
                continue;
            }
            const LaunchFacts launch(session, id);
            for (const auto place : places) {
                if (const auto value = valueOf(results.metrics[place], launch)) {
                    results.values[id][place] = *value;
                }
            }
        }
    }
    return results;
}

std::string printByLaunch(const Trace& trace, const Results& results, const Style& style) {
    Table table{{{"Device", 15}, {"Context", 8}, {"Stream", 8}, {"Kernel", 20}}};
    for (const auto& metric : results.metrics) {
        table.fields.push_back(
            {metric.name, std::max(11, static_cast<int>(metric.name.size())), Field::Count});
    }
    for (const auto& [id, values] : results.values) {
        const Event& launch = trace.launch(id);
        const auto fitted = [&](const std::string& text, std::size_t width) {
            return style.csv ? text : text.substr(0, width);
        };
        auto& row = table.rows.emplace_back(
            std::vector<Value>{fitted(deviceName(trace, trace.trackOf(launch)), 15),
                               {},
                               std::to_string(trace.trackOf(launch).lane),
                               fitted(trace.seriesOf(launch).name, 20)});
        for (std::size_t place = 0; place < results.metrics.size(); ++place) {
            row.push_back(values.contains(place)
                              ? valueText(results.metrics[place], values.at(place), style.csv)
                              : Value());
        }
    }
    return print(table, style);
}

std::string printByKernel(const Trace& trace, const Results& results, bool ofEvents, bool csv) {
    std::map<std::pair<std::string, std::string>, std::map<std::size_t, std::vector<double>>>
        kernels;
    for (const auto& [id, values] : results.values) {
        for (const auto& [place, value] : values) {
            kernels[{deviceName(trace, trace.trackOf(trace.launch(id))),
                     trace.seriesOf(trace.launch(id)).name}][place]
                .push_back(value);
        }
    }
    std::size_t titleWidth = 40;
    for (const auto& metric : results.metrics) {
        titleWidth = std::max(titleWidth, titleOf(metric).size());
    }
    const auto line = [&](const std::string& device, const std::string& kernel,
                          const std::string& invocations, const std::string& name,
                          const std::string& title, const std::vector<std::string>& figures) {
        if (csv) {
            return fmt::format("{},{},{},{},{}{}\n", quotedForCsv(device), quotedForCsv(kernel),
                               invocations, quotedForCsv(name),
                               ofEvents ? "" : quotedForCsv(title) + ",", join(figures, ","));
        }
        std::string text = fmt::format("{:>11}  {:>40}", invocations, printable(name));
        if (!ofEvents) {
            text += fmt::format("  {:>{}}", title, titleWidth);
        }
        for (const auto& figure : figures) {
            text += fmt::format("  {:>10}", figure);
        }
        return text + "\n";
    };
    const auto heading = [&](const char* title) { return csv ? quotedForCsv(title) : title; };
    std::vector<std::string> headings{heading("Min"), heading("Max"), heading("Avg"),
                                      heading("Total")};
    headings.resize(ofEvents ? 4 : 3);
    std::string text =
        line("Device", "Kernel", heading("Invocations"), ofEvents ? "Event Name" : "Metric Name",
             "Metric Description", headings);
    for (std::string shownDevice; const auto& [key, byMetric] : kernels) {
        const auto& [device, kernel] = key;
        if (!csv && std::exchange(shownDevice, device) != device) {
            text += fmt::format("Device \"{}\"\n", printable(device));
        }
        if (!csv) {
            text += fmt::format("    Kernel: {}\n", printable(kernel));
        }
        for (const auto& [place, values] : byMetric) {
            const Metric& metric = results.metrics[place];
            const double total = std::reduce(values.begin(), values.end());
            std::vector<std::string> figures;
            for (const double figure : {std::ranges::min(values), std::ranges::max(values),
                                        total / values.size(), total}) {
                figures.push_back(valueText(metric, figure, csv));
            }
            figures.resize(headings.size());
            text += line(device, kernel, std::to_string(values.size()), metric.name,
                         titleOf(metric), figures);
        }
    }
    return text;
}

} // namespace

const std::vector<Metric>& events() {
    static const auto all = [] {
        std::vector<Metric> counts;
        std::ranges::copy_if(familiarMetrics(), std::back_inserter(counts),
                             [](const Metric& metric) { return metric.unit == Metric::Count; });
        const auto add = [&](const char* name, const char* definition, auto count) {
            counts.push_back({name,
                              Metric::Count,
                              definition,
                              "",
                              {Measurement::Instructions},
                              false,
                              [count](const LaunchFacts& launch) {
                                  return std::optional<double>(count(launch));
                              }});
        };
        const auto requests = [](Space space, Direction direction) {
            return [=](const LaunchFacts& l) {
                return sumMoving(l.profile, space, direction).traffic(space).accesses;
            };
        };
        add("shared_load", "Shared loads, by warps.", requests(Space::Shared, Direction::Load));
        add("shared_store", "Shared stores, by warps.", requests(Space::Shared, Direction::Store));
        add("gld_request", "Global loads, by warps.", requests(Space::Global, Direction::Load));
        add("gst_request", "Global stores, by warps.", requests(Space::Global, Direction::Store));
        add("branch", "Branches, by warps.", [](const LaunchFacts& l) {
            return l.total.uniformBranches + l.total.divergentBranches;
        });
        add("divergent_branch", "Branches on which a warp's lanes parted.",
            [](const LaunchFacts& l) { return l.total.divergentBranches; });
        add("thread_inst_executed", "Instructions, by threads.",
            [](const LaunchFacts& l) { return l.total.threads; });
        add("warps_launched", "The warps of the grid.",
            [](const LaunchFacts& l) { return l.warps(); });
        counts.emplace_back(familiarMetric("shared_load_transactions")).name =
            "shared_ld_transactions";
        counts.emplace_back(familiarMetric("shared_store_transactions")).name =
            "shared_st_transactions";
        return counts;
    }();
    return all;
}

std::vector<Metric> select(const Request& request, const std::vector<Metric>& metrics) {
    auto names = request.names;
    std::erase_if(names, [&](const std::string& name) {
        return !request.areEvents && name.find("__") != std::string::npos &&
               std::ranges::count(metrics, name, &Metric::name) == 0;
    });
    for (const auto& name : request.areEvents ? names : std::vector<std::string>()) {
        if (std::ranges::count(events(), name, &Metric::name) == 0 &&
            std::ranges::count(metrics, name, &Metric::name) > 0) {
            fail("{} is a metric, and no event. Ask for it with --metrics.", name);
        }
    }
    return selectMetrics(request.areEvents ? events() : metrics, names);
}

std::string listNames(bool ofEvents) {
    std::string text = fmt::format("Available {}:\n{:>40}   Description\n",
                                   ofEvents ? "Events" : "Metrics", "Name");
    for (const auto& metric : ofEvents ? events() : familiarMetrics()) {
        text += fmt::format("{:>40}:  {}\n", metric.name, metric.definition);
    }
    return text;
}

std::string printRequests(const Session& session, std::uint32_t process, const Layouts& layouts,
                          const std::string& start) {
    std::vector<std::string> parts;
    for (const bool ofEvents : {true, false}) {
        if (std::ranges::count(layouts.requests, ofEvents, &Request::areEvents) == 0) {
            continue;
        }
        const Results results = gather(session, process, layouts, ofEvents);
        std::string& text = parts.emplace_back();
        if (results.values.size() < results.wanted.size()) {
            text = fmt::format(
                "{}Warning: {} of {} measured. --kernels ::NAME:INVOCATION picks others.\n", start,
                formatCount(results.values.size()),
                counted(results.wanted.size(), "launch was", "launches were"));
        }
        if (results.values.empty()) {
            text += "No events/metrics were profiled.\n";
        } else if (layouts.gpuTrace) {
            text += printByLaunch(session.trace, results, layouts.style);
        } else {
            text += start + (ofEvents ? "Event result:\n" : "Metric result:\n") +
                    printByKernel(session.trace, results, ofEvents, layouts.style.csv);
        }
    }
    return join(parts, "\n");
}

} // namespace wg::nvprof
