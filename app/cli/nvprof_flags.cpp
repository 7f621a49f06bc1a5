#include "app/cli/nvprof_flags.h"

#include "app/cli/program_words.h"
#include "core/base/error.h"
#include "core/base/installation.h"
#include "core/base/text.h"

namespace wg::cli {
namespace {

using Words = std::vector<std::string>;

/// nvprof's flags that we lack, each with what comes nearest.
const std::map<std::string_view, const char*> lacking{
    {"--dependency-analysis", "\"warpglass report\" has the critical path"},
    {"--print-dependency-analysis-trace", "\"warpglass report\" has the critical path"},
    {"--print-nvlink-topology", "\"nvidia-smi topo -m\" prints it"},
    {"--print-pci-topology", "\"nvidia-smi topo -m\" prints it"},
    {"--print-openacc-summary", "OpenACC's kernels are in --print-gpu-summary"},
    {"--print-openacc-trace", "OpenACC's kernels are in --print-gpu-trace"},
    {"--print-openacc-constructs", "OpenACC's kernels are in --print-gpu-trace"},
    {"--print-openmp-summary", "OpenMP's kernels are in --print-gpu-summary"},
    {"--print-summary-per-gpu", "Use --devices N with --print-gpu-summary"},
    {"--profile-all-processes", "Start each program under nvprof; its children are followed"},
    {"--annotate-mpi", "Put NVTX ranges around the MPI calls"},
    {"--process-name", "Each rank's row is named after its rank"},
    {"--context-name", "Name streams and threads with NVTX"},
    {"--stream-name", "Name streams with nvtxNameCudaStream"},
    {"--cpu-thread-tracing", "\"warpglass record --stacks\" keeps the host's stack at each launch"},
    {"--event-collection-mode", "Events are always counted for each kernel"},
    {"--event-sampling-period", "Events are always counted for each kernel"},
    {"--pc-sampling-period", "The period follows each kernel's duration; use -a pc_sampling"},
    {"--kernel-latency-timestamps",
     "--print-api-trace with --print-gpu-trace shows each launch beside its kernel"},
    {"--track-memory-allocations", "Allocations are always recorded; the window draws them"},
    {"--device-buffer-size", "Buffers grow as they are needed; leave it out"},
    {"--profiling-semaphore-pool-size", "Buffers grow as they are needed; leave it out"},
    {"--trace", "Use --print-gpu-summary or --print-api-summary"}};

/// Flags of which some values ask only for what happens anyway.
struct Fixed {
    const char* flag;
    Words accepted;
    const char* otherwise; ///< What to tell a user who gives another value.
};
const std::vector<Fixed> fixed{
    {"--aggregate-mode", {"on"}, "Counts are always summed over the GPU"},
    {"--concurrent-kernels", {"on"}, "Set CUDA_LAUNCH_BLOCKING=1 to run one kernel at a time"},
    {"--cpu-profiling",
     {"off"},
     "Use perf for the CPU; \"warpglass record --stacks\" keeps the stack at each launch"},
    {"--demangling", {"on"}, "Names are always demangled"},
    {"--openacc-profiling", {"off"}, "OpenACC's kernels are recorded like any others"},
    {"--openmp-profiling", {"off"}, "OpenMP's kernels are recorded like any others"},
    {"--system-profiling", {"off"}, "\"nvidia-smi dmon\" follows clocks, power and heat"},
    {"--profile-api-trace", {"all"}, "Use --print-gpu-summary to leave the calls out"},
    {"--replay-mode", {"kernel", "application"}, "The program runs once for each pass"},
    {"--unified-memory-profiling",
     {"off", "per-process-device"},
     "Migrations are recorded for each process and device"}};

/// The kinds of --source-level-analysis, and what each needs.
const std::map<std::string_view, std::vector<Measurement>> sourceLevelAnalyses{
    {"global_access", {Measurement::Instructions, Measurement::Addresses}},
    {"shared_access", {Measurement::Instructions, Measurement::Addresses}},
    {"branch", {Measurement::Instructions}},
    {"instruction_execution", {Measurement::Instructions}},
    {"pc_sampling", {Measurement::Samples}}};

/// Empty for all.
std::set<int> parseDevices(const std::string& list) {
    if (list == "all") {
        return {};
    }
    std::set<int> devices;
    for (const auto word : split(list, ',')) {
        int device = -1;
        const bool isNumber = CLI::detail::lexical_cast(std::string(word), device);
        if (!isNumber || device < 0) {
            fail("--devices takes \"all\" or numbers such as 0,1, and not \"{}\".", list);
        }
        devices.insert(device);
    }
    return devices;
}

/// A short flag may have its value attached, as in -ofile.
bool isKnown(const CLI::App& app, const std::string& flag) {
    if (flag.starts_with("--")) {
        return app.get_option_no_throw(flag) != nullptr;
    }
    return app.get_option_no_throw(flag.substr(0, 2)) != nullptr;
}

std::string alternativeTo(const CLI::App& app, const std::string& flag) {
    if (lacking.contains(flag)) {
        return lacking.at(flag);
    }
    Words known;
    for (const auto* option : app.get_options()) {
        if (!option->get_lnames().empty()) {
            known.push_back("--" + option->get_lnames().front());
        }
    }
    const auto similar = similarNames(flag, known, 1);
    if (similar.empty()) {
        return "See warpglass nvprof --help";
    }
    return "The nearest flag is " + similar.front();
}

void refuseUnknown(const CLI::App& app, const Words& words) {
    for (const auto& word : words) {
        const std::string flag = word.substr(0, word.find('='));
        if (flag.starts_with('-') && flag != "--" && !isKnown(app, flag)) {
            fail("{} is not supported. {}.", flag, alternativeTo(app, flag));
        }
    }
}

void addPrinting(CLI::App& app, NvprofFlags& flags) {
    auto& layouts = flags.layouts;
    app.add_flag_callback(
        "-s,--print-summary", [&] { layouts.gpuSummary = layouts.apiSummary = true; },
        "Both summaries (the default without -o)");
    app.add_flag("--print-gpu-summary", layouts.gpuSummary, "Kernels, copies and memsets by name");
    app.add_flag("--print-api-summary", layouts.apiSummary, "API calls by name");
    app.add_flag("--print-gpu-trace", layouts.gpuTrace,
                 "Each kernel, copy and memset; with -m or -e, each launch's figures");
    app.add_flag("--print-api-trace", layouts.apiTrace, "Each API call");
    app.add_flag("--csv", layouts.style.csv, "Print CSV");
    app.add_option("-u,--normalized-time-unit", layouts.style.timeUnit, "The unit of times")
        ->check(CLI::IsMember({"s", "ms", "us", "ns", "col", "auto"}));
    app.add_option("--log-file", flags.logFile, "Print to this file; %1 is standard output");
    app.add_flag("--quiet", flags.quiet, "Print nothing but errors");
    app.add_flag("--query-metrics", flags.listsMetrics, "List the metrics");
    app.add_flag("--query-events", flags.listsEvents, "List the events");
}

/// These count in the order in which they are given.
void addScoped(CLI::App& app, NvprofFlags& flags, NvprofScope& scope) {
    const auto add = [&](const char* name, const char* help,
                         const std::function<void(const std::string&)>& take) {
        app.add_option_function<std::string>(name, take, help)->trigger_on_parse();
    };
    const auto request = [&](bool areEvents) {
        return [&flags, &scope, areEvents](const std::string& list) {
            const auto names = split(list, ',');
            flags.layouts.requests.push_back(
                {.areEvents = areEvents, .names = {names.begin(), names.end()}});
            flags.scopes.push_back(scope);
        };
    };
    const auto analyse = [&](std::span<const Measurement> measurements) {
        flags.options.analysis.measurements.insert(measurements.begin(), measurements.end());
        flags.analysisScope = scope;
    };
    add("--kernels,--kernel", "For the flags after it: NAME, or CONTEXT:STREAM:NAME:INVOCATION",
        [&](const std::string& text) {
            scope.kernels = text;
            scope.check();
        });
    add("--devices", "For the flags after it, and for the timeline: all, or 0,1,...",
        [&](const std::string& list) { scope.devices = parseDevices(list); });
    add("-m,--metrics,--metric", "Metrics, by familiar or hardware names", request(false));
    add("-e,--events,--event", "Events", request(true));
    app.add_flag_callback(
           "--analysis-metrics", [analyse] { analyse(launchMeasurements); },
           "Every analysis pass, for -o")
        ->trigger_on_parse();
    add("-a,--source-level-analysis",
        "For -o: global_access, shared_access, branch, instruction_execution, pc_sampling",
        [analyse](const std::string& list) {
            for (const auto kind : split(list, ',')) {
                if (!sourceLevelAnalyses.contains(kind)) {
                    fail("There is no source-level analysis named {}. See warpglass nvprof --help.",
                         kind);
                }
                analyse(sourceLevelAnalyses.at(kind));
            }
        });
}

void addRunning(CLI::App& app, NvprofFlags& flags) {
    auto& options = flags.options;
    app.add_option("-o,--export-profile,--output-profile", options.output,
                   "Save a session, with %h, %p and %q{VAR} expanded");
    app.add_option("-i,--import-profile", flags.input, "Print a session or another profiler's file")
        ->excludes("-o");
    app.add_flag_callback(
        "-f,--force-overwrite", [&] { options.replace = Replace::Yes; }, "Replace the file of -o");
    app.add_option("-t,--timeout", options.command.timeoutSeconds,
                   "Stop the program after these seconds")
        ->check(CLI::NonNegativeNumber.description(""));
    app.add_option_function<std::string>(
           "--profile-from-start",
           [&](const std::string& value) {
               options.command.selection.waitsForStart = value == "off";
           },
           "With off, wait for cudaProfilerStart")
        ->check(CLI::IsMember({"on", "off"}));
    app.add_flag("--profile-child-processes", "Children are always followed");
    for (const auto& each : fixed) {
        app.add_option_function<std::string>(
               each.flag,
               [&each](const std::string& value) {
                   if (std::ranges::count(each.accepted, value) == 0) {
                       fail("{} {} is not supported. {}.", each.flag, value, each.otherwise);
                   }
               })
            ->group("");
    }
}

} // namespace

std::optional<NvprofFlags> parseNvprofFlags(Words words) {
    NvprofFlags flags;
    NvprofScope scope;
    CLI::App app("Takes nvprof's flags, and prints its layouts to standard error.",
                 "warpglass nvprof");
    app.usage("warpglass nvprof [FLAGS] PROGRAM [ARGS]");
    app.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
    app.set_version_flag("-V,--version",
                         fmt::format("nvprof's commands, by Warpglass {}", version()));
    addPrinting(app, flags);
    addScoped(app, flags, scope);
    addRunning(app, flags);
    flags.options.command.arguments = takeProgram(app, words, 0);
    refuseUnknown(app, words);
    try {
        app.parse(Words(words.rbegin(), words.rend()));
    } catch (const CLI::Success& success) {
        app.exit(success);
        return std::nullopt;
    } catch (const CLI::ParseError& error) {
        fail("{}. See warpglass nvprof --help.", error.what());
    }
    auto& layouts = flags.layouts;
    if (layouts.requests.empty()) {
        layouts.devices = scope.devices;
    }
    if (layouts.style.timeUnit.empty()) {
        layouts.style.timeUnit = layouts.style.csv ? "col" : "auto";
    }
    return flags;
}

} // namespace wg::cli
