#include "core/record/measure/measuring.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/record/measure/planner.h"
#include "core/record/measure/profile_merge.h"
#include "core/record/measure/schedule.h"
#include "core/record/plans.h"
#include "core/record/program/command.h"
#include "core/record/program/stop_request.h"

#include <algorithm>
#include <optional>

namespace wg {
namespace {

std::vector<LaunchId> launchesToMeasure(const Session& session, const AnalysisOptions& options) {
    std::optional<std::set<LaunchId>> among;
    if (options.candidates) {
        among = options.candidates(session.trace);
    }
    if (!options.launches.empty()) {
        return options.launches;
    }
    return chooseLaunches(session.trace, options.kernel, among);
}

std::string explainNoLaunches(const Session& session, const AnalysisOptions& options) {
    if (options.candidates && session.trace.launchCount > 0) {
        return "Nothing was analysed: no launch is of the chosen kernels and devices.";
    }
    if (options.kernel.empty()) {
        return "There is nothing to analyse: no kernel was recorded.";
    }
    return fmt::format("Nothing was analysed: no kernel matches \"{}\".", options.kernel);
}

/// Why a run did not come upon a launch, as far as its outcome tells.
std::string explainUnmetLaunch(const RunOutcome& outcome, const Recording& first) {
    const bool endedAlike =
        outcome.status == first.exitStatus && !outcome.timedOut && !outcome.stopped;
    if (endedAlike || outcome.endedEarly) {
        return "The program did not make the same launch in this run.";
    }
    return fmt::format("In this run the program {}.", describeEnding(outcome, first.command));
}

/// Warp accesses to shared and global memory, of a launch whose instructions were counted. It is at
/// least 1, since 0 means unknown.
std::uint64_t countAccesses(const LaunchResult& instructions) {
    if (instructions.figures.empty()) {
        return 0;
    }
    std::uint64_t accesses = 0;
    for (const auto& [place, figures] : instructions.figures) {
        const InstructionCounts counts = countsFrom(figures);
        if (counts.sharedWavefronts + counts.globalSectors > 0) {
            accesses += counts.executions;
        }
    }
    return std::max<std::uint64_t>(accesses, 1);
}

void noteColdCaches(RunResults& results) {
    for (auto& [launch, result] : results.launches) {
        if (result.outcome.match == Match::Missing) {
            continue;
        }
        std::string& note = result.outcome.note;
        if (!note.empty()) {
            note += ' ';
        }
        note += "The L2 cache was emptied before the launch (--cold-caches), so the counters may "
                "show more DRAM reads than the timed run had.";
    }
}

/// Where CuPy keeps the sources that it compiles.
fs::path cupyCacheOf(const Command& command) {
    Environment environment = environmentOf(command);
    if (environment.contains("CUPY_CACHE_DIR")) {
        return environment.at("CUPY_CACHE_DIR");
    }
    return fs::path(environment["HOME"]) / ".cupy/kernel_cache";
}

std::vector<fs::path> sourceFoldersOf(const AnalysisOptions& options, const Command& command) {
    const fs::path programFolder = fs::path(command.program).parent_path();
    auto folders = options.sourceFolders;
    folders.insert(folders.end(), {command.directory, programFolder, programFolder.parent_path(),
                                   cupyCacheOf(command)});
    return folders;
}

/// Results are merged only after the last run: merging waits for the disassembler, which works
/// while the program runs.
class Measurer {
public:
    Measurer(Session& session, const AnalysisOptions& options,
             const std::vector<LaunchId>& launches, LaterRuns& runs)
        : session_(session), options_(options), runs_(runs),
          launches_(planLaunches(session.trace, launches)), skips_(planSkips(session.trace)),
          library_(session) {}

    void takeAll(const std::vector<ScheduledRun>& schedule) {
        for (const ScheduledRun& scheduled : schedule) {
            if (scheduled.continues && !taken_.back().results.failure.empty()) {
                continue; // it would fail for the same reason
            }
            if (stopRequested()) {
                runs_.warnOfLoss(
                    "The analysis was stopped on request. The passes that had finished are kept.");
                return;
            }
            taken_.push_back(take(scheduled));
            report(taken_.back().results);
        }
    }

    void mergeIntoSession() {
        for (const Taken& run : taken_) {
            if (run.scheduled.isRepeat) {
                mergeRepeat(session_, run.results, library_);
            } else {
                mergeResults(session_, run.results, library_);
                log(run);
            }
        }
        library_.findSources(session_, sourceFoldersOf(options_, session_.recording.command));
    }

private:
    struct Taken {
        ScheduledRun scheduled;
        RunOutcome outcome;
        RunResults results;
    };

    Taken take(const ScheduledRun& scheduled) {
        const Measurement measurement = scheduled.measurement;
        if (measurement == Measurement::Addresses) {
            fitAddressesIntoBudget();
        }
        Taken taken{.scheduled = scheduled};
        try {
            const auto purpose = fmt::format("{} in {}", kindOf(measurement).activity,
                                             counted(launches_.size(), "launch", "launches"));
            const auto run = runs_.run(measurement, planMeasurement(scheduled, launches_, skips_),
                                       purpose, processesToAwait(measurement));
            taken.outcome = run.outcome;
            taken.results = readRunResults(measurement, run.captures, launches_, library_,
                                           explainUnmetLaunch(run.outcome, session_.recording),
                                           run.outcome.endedEarly);
            fs::remove_all(run.captures);
        } catch (const Error& error) {
            taken.results = resultsOfFailure(measurement, launches_, error.what());
        }
        if (scheduled.coldCaches) {
            noteColdCaches(taken.results);
        }
        return taken;
    }

    void fitAddressesIntoBudget() {
        for (PlannedLaunch& planned : launches_) {
            const LaunchId launch = planned.wanted.launch;
            planned.wanted.blockStride = chooseBlockStride(session_, launch, knownAccesses(launch),
                                                           options_.addressBudgetSeconds);
        }
    }

    /// 0 unless an earlier run has counted the launch's instructions.
    std::uint64_t knownAccesses(LaunchId launch) const {
        for (const Taken& run : taken_) {
            if (run.scheduled.measurement == Measurement::Instructions) {
                return countAccesses(run.results.launches.at(launch));
            }
        }
        return 0;
    }

    /// None if the program runs to its own end.
    std::set<std::string> processesToAwait(Measurement measurement) const {
        std::set<std::string> keys;
        for (const PlannedLaunch& planned : launches_) {
            if (options_.endsEarly && planned.whyNot(measurement).empty()) {
                keys.insert(planned.processKey);
            }
        }
        return keys;
    }

    void report(const RunResults& results) {
        if (!results.failure.empty()) {
            runs_.warnOfLoss(fmt::format("The {} pass failed. {}", nameOf(results.measurement),
                                         results.failure));
        }
        for (const auto& warning : results.warnings) {
            runs_.warn(warning);
        }
    }

    /// A measurement has one entry, with the time of all its parts and the output of the last.
    void log(const Taken& run) {
        auto& entries = session_.recording.measurements;
        MeasurementLog entry{.measurement = run.scheduled.measurement,
                             .seconds = run.outcome.seconds,
                             .failure = run.results.failure,
                             .log = run.outcome.log};
        if (run.scheduled.continues) {
            entry.seconds += entries.back().seconds;
        }
        std::erase_if(entries, [&entry](const MeasurementLog& earlier) {
            return earlier.measurement == entry.measurement;
        });
        entries.push_back(std::move(entry));
    }

    Session& session_;
    const AnalysisOptions& options_;
    LaterRuns& runs_;
    std::vector<PlannedLaunch> launches_;
    Skips skips_;
    CodeLibrary library_;
    std::vector<Taken> taken_;
};

} // namespace

void measureLaunches(Session& session, const AnalysisOptions& options, int timedRuns,
                     LaterRuns& runs) {
    const auto launches = launchesToMeasure(session, options);
    if (launches.empty()) {
        runs.warnOfLoss(explainNoLaunches(session, options));
        return;
    }
    Measurer measurer(session, options, launches, runs);
    measurer.takeAll(scheduleRuns(options, timedRuns));
    measurer.mergeIntoSession();
}

} // namespace wg
