// The commands that run the user's program: record and analyze.
#include "app/cli/commands.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/exchange/import.h"
#include "core/record/program/consent.h"
#include "core/remote/remote_job.h"
#include "core/session/session_file.h"

#include <algorithm>
#include <cstring>
#include <iostream>
#include <unistd.h>

namespace wg::cli {
namespace {

/// --passes and --metrics ask for some passes; `allByDefault` decides when neither is given.
AnalysisOptions optionsFrom(const CollectionFlags& flags, bool allByDefault,
                            bool allDespiteMetrics) {
    AnalysisOptions options = flags.analysis;
    const MetricNeeds needs = needsOfMetrics(flags.metrics);
    options.measurements = needs.measurements;
    options.metrics = needs.hardware;
    const bool all =
        flags.measurements.empty() && (flags.metrics.empty() ? allByDefault : allDespiteMetrics);
    for (const Measurement measurement : launchMeasurements) {
        if (all || std::ranges::count(flags.measurements, nameOf(measurement)) > 0) {
            options.measurements.insert(measurement);
        }
    }
    return options;
}

void printMetrics(const Session& session, std::vector<std::string> names) {
    const auto known = metricsOf(session); // one that the GPU lacks has had its warning
    std::erase_if(names, [&](const std::string& name) {
        return name.find("__") != std::string::npos &&
               std::ranges::count(known, name, &Metric::name) == 0;
    });
    if (!names.empty()) {
        fmt::print(stderr, "\n{}", reportText(Report(session, {.metrics = names})));
    }
}

int conclude(const CollectionFlags& flags, const RecordResult& result, bool analysed) {
    const Messages messages{flags.progress};
    for (const auto& warning : result.warnings) {
        messages.say(progress::Warning, warning);
    }
    if (!flags.progress) {
        const Session session = loadSession(result.session, analysed ? Events::Load : Events::Skip);
        const auto analysis = analysed ? std::optional(analyzeSession(session)) : std::nullopt;
        if (const auto summary = briefSummary(session, analysis ? &*analysis : nullptr);
            !summary.empty()) {
            fmt::print(stderr, "\n{}\n", summary);
        }
        if (analysed) {
            printMetrics(session, flags.metrics);
        }
        messages.say(progress::Step, fmt::format("Saved {0}. Open it with \"warpglass {0}\", or "
                                                 "print it with \"warpglass report {0}\".",
                                                 shellJoin({result.session})));
    }
    return result.exitStatus == 0 && flags.strict && result.lacksData ? Error::ownFailure
                                                                      : result.exitStatus;
}

void obtainConsent(const Command& command, bool given) {
    if (hasConsent(command)) {
        return;
    }
    if (!given) {
        fmt::print(stderr,
                   "This session was not recorded by you on this machine. Analysing it runs:\n{}",
                   describeForConsent(command));
        if (isatty(STDIN_FILENO) == 0) {
            fail("Nothing was run. Add --yes to agree to this command.");
        }
        fmt::print(stderr, "Run it? [y/N] ");
        if (std::string answer; !std::getline(std::cin, answer) ||
                                (answer != "y" && answer != "Y" && answer != "yes")) {
            fail("Nothing was run.");
        }
    }
    rememberConsent(command);
}

void checkRecordFlags(const RecordFlags& flags) {
    const Command& command = flags.options.command;
    if (command.arguments.empty()) {
        fail("No program was given. Write: warpglass record -- PROGRAM [ARGS]");
    }
    for (const auto& assignment : command.environment) {
        if (assignment.find('=') == std::string::npos || assignment.starts_with('=')) {
            fail("\"{}\" does not set a variable. Write NAME=VALUE.", assignment);
        }
    }
    if (!command.launcher.empty() && command.host.empty()) {
        fail("--launcher needs --host. On this machine, put the launcher before warpglass.");
    }
}

} // namespace

int runRecord(RecordFlags flags) {
    const Messages messages{flags.collection.progress};
    return messages.reportingFailure([&] {
        checkRecordFlags(flags);
        RecordOptions& options = flags.options;
        options.replace = flags.force ? Replace::Yes : Replace::No;
        options.analysis = optionsFrom(flags.collection, flags.analyze, flags.analyze);
        if (!options.command.host.empty()) {
            return conclude(
                flags.collection,
                recordRemotely(options, flags.collection.forwarded, messages.progressPrinter()),
                !options.analysis.measurements.empty());
        }
        if (!flags.input.empty() && !std::freopen(flags.input.c_str(), "r", stdin)) {
            fail("Cannot read the program's input, {}: {}.", flags.input.string(),
                 std::strerror(errno));
        }
        RecordResult result = record(options, messages.progressPrinter());
        if (options.analysis.measurements.empty() && !options.analysis.kernel.empty()) {
            result.warnings.emplace_back(
                "--kernel chooses what to analyse, and has no effect without --analyze.");
        }
        return conclude(flags.collection, result, !options.analysis.measurements.empty());
    });
}

int runAnalyze(const AnalyzeFlags& flags) {
    const Messages messages{flags.collection.progress};
    return messages.reportingFailure([&] {
        const auto options = optionsFrom(flags.collection, true, false);
        Session session = loadAny(flags.session);
        Command& command = session.recording.command;
        if (flags.here) {
            command.host = command.launcher = "";
        }
        checkHasProgram(command);
        obtainConsent(command, flags.yes);
        const auto progress = messages.progressPrinter();
        if (command.host.empty()) {
            return conclude(flags.collection,
                            analyze(flags.session, std::move(session), options, progress), true);
        }
        return conclude(
            flags.collection,
            analyzeRemotely(flags.session, command, flags.collection.forwarded, progress), true);
    });
}

} // namespace wg::cli
