// nvprof's commands, carried out by our recorder.
#include "app/cli/commands.h"
#include "app/cli/nvprof_flags.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/exchange/import.h"

#include <cstring>

namespace wg::cli {
namespace {

class Log {
public:
    explicit Log(const NvprofFlags& flags) : quiet_(flags.quiet) {
        if (flags.logFile == "%1") {
            stream_ = stdout;
        }
        if (flags.logFile.empty() || flags.logFile == "%1" || flags.logFile == "%2") {
            return;
        }
        const std::string path = expandOutputName(flags.logFile);
        file_.reset(stream_ = std::fopen(path.c_str(), "we"));
        if (!file_) {
            fail("Cannot write {}: {}.", path, std::strerror(errno));
        }
    }

    void print(const std::string& text) const {
        if (!quiet_ && (std::fwrite(text.data(), 1, text.size(), stream_) != text.size() ||
                        std::fflush(stream_) != 0)) {
            fail("Cannot write the log: {}.", std::strerror(errno));
        }
    }
    void warn(const std::string& text) const {
        print(nvprof::prefix() + "Warning: " + printable(text) + "\n");
    }

private:
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
    std::FILE* stream_ = stderr;
    bool quiet_;
};

bool asksForLayouts(const nvprof::Layouts& l) {
    return l.gpuSummary || l.apiSummary || l.gpuTrace || l.apiTrace;
}

std::string layOut(const Session& session, NvprofFlags& flags, bool wasRun) {
    auto& layouts = flags.layouts;
    if (!asksForLayouts(layouts) && layouts.requests.empty()) {
        layouts.gpuSummary = layouts.apiSummary = true;
    }
    if (!flags.options.output.empty() && !layouts.requests.empty()) {
        layouts.gpuSummary = layouts.apiSummary = false;
    }
    for (std::size_t i = 0; i < layouts.requests.size(); ++i) {
        layouts.requests[i].launches = flags.scopes[i].launchesIn(session.trace);
    }
    return nvprof::report(session, layouts, wasRun);
}

void planAnalysis(NvprofFlags& flags) {
    AnalysisOptions& analysis = flags.options.analysis;
    for (const auto& request : flags.layouts.requests) {
        for (const auto& metric : nvprof::select(request, familiarMetrics())) {
            analysis.measurements.insert(metric.measurements.front() == Measurement::Timeline
                                             ? Measurement::Instructions
                                             : metric.measurements.front());
        }
        const auto hardware =
            request.areEvents ? std::vector<std::string>() : needsOfMetrics(request.names).hardware;
        analysis.metrics.insert(analysis.metrics.end(), hardware.begin(), hardware.end());
    }
    // It counts what the addresses pass does not model, and tells that pass how long it will take.
    if (analysis.measurements.contains(Measurement::Addresses)) {
        analysis.measurements.insert(Measurement::Instructions);
    }
    if (!analysis.metrics.empty()) {
        analysis.measurements.insert(Measurement::Counters);
    }
    auto scopes = flags.scopes;
    if (flags.analysisScope) {
        scopes.push_back(*flags.analysisScope);
    }
    analysis.candidates = [scopes](const Trace& trace) {
        std::set<LaunchId> launches;
        for (const auto& scope : scopes) {
            launches.merge(scope.launchesIn(trace));
        }
        return launches;
    };
}

int profile(NvprofFlags& flags) {
    if (flags.options.command.arguments.empty()) {
        fail("No program was given. Write: nvprof [FLAGS] PROGRAM [ARGS]");
    }
    const bool saves = !flags.options.output.empty();
    if (flags.analysisScope && !saves) {
        fail("The analysis is for the window, so it needs a file: add -o NAME.nvvp.");
    }
    planAnalysis(flags);
    const Log log(flags);
    const TemporaryFolder scratch;
    RecordOptions options = flags.options;
    if (!saves) {
        options.output = scratch.path() / "session";
    }
    const RecordResult result = record(options, [&](const Progress& now) {
        if (now.step == 1 && now.steps > 1) {
            log.warn(describeRepeats(now.steps));
        }
    });
    for (const auto& warning : result.warnings) {
        log.warn(warning);
    }
    if (!saves || asksForLayouts(flags.layouts)) {
        log.print(layOut(loadSession(result.session), flags, true));
    }
    if (!saves) {
        return result.exitStatus;
    }
    const auto processes = loadSession(result.session, Events::Skip).trace.processes;
    log.print(nvprof::prefix(processes.empty() ? 0 : processes.front().pid) +
              "Generated result file: " + printable(fs::absolute(result.session).string()) + "\n");
    return result.exitStatus;
}

} // namespace

int runNvprof(std::vector<std::string> words) {
    auto flags = parseNvprofFlags(std::move(words));
    if (!flags) {
        return 0;
    }
    if (flags->listsEvents) {
        fmt::print("{}", nvprof::listNames(true));
    }
    if (flags->listsMetrics) {
        fmt::print("{}", nvprof::listNames(false));
    }
    if (flags->listsEvents || flags->listsMetrics) {
        return 0;
    }
    if (flags->input.empty()) {
        return profile(*flags);
    }
    if (!flags->options.command.arguments.empty()) {
        fail("-i prints a file, and runs no program. Give one or the other.");
    }
    const Session session = loadAny(flags->input);
    const Log log(*flags);
    for (const auto& warning : warningsOf(session.recording)) {
        log.warn(warning);
    }
    log.print(layOut(session, *flags, false));
    return 0;
}

} // namespace wg::cli
