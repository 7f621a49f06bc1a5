#include "core/record/measure/pass_runner.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/record/machine/doctor.h"
#include "core/record/machine/driver.h"
#include "core/record/measure/profile_merge.h"
#include "core/record/problems.h"
#include "core/record/timeline/timeline_import.h"
#include "core/session/counters.h"

#include <algorithm>

namespace wg {
namespace {

std::string_view purposeOf(Measurement measurement) {
    switch (measurement) {
    case Measurement::Samples: return "Sampling where warps wait";
    case Measurement::Instructions: return "Counting instructions";
    case Measurement::Addresses: return "Recording memory addresses";
    default: return "Reading hardware counters";
    }
}

constexpr std::string_view coldCachesNote =
    "The L2 cache was emptied before the launch (--cold-caches), so the counters may show more "
    "DRAM reads than "
    "the timed run had.";

/// One run of the program.
struct Step {
    Measurement measurement;
    std::vector<std::string> metrics;
    bool askedByUser = false;
    bool isRepeat = false;
    bool coldCaches = false;
};

std::vector<Step> stepsFor(const AnalysisOptions& options, int runs) {
    Step counting{Measurement::Instructions};
    for (const auto& field : countFields) {
        counting.metrics.emplace_back(field.sassMetric);
    }
    std::vector<Step> steps;
    for (const Measurement measurement : options.measurements) {
        if (measurement != Measurement::Counters) {
            steps.push_back(measurement == Measurement::Instructions ? counting
                                                                     : Step{measurement});
            continue;
        }
        steps.push_back({measurement, {counters::firstRun.begin(), counters::firstRun.end()}});
        steps.push_back({measurement, {counters::secondRun.begin(), counters::secondRun.end()}});
        Step asked{measurement, options.metrics, true};
        std::erase_if(asked.metrics, [](const std::string& name) {
            return std::ranges::count(counters::firstRun, name) +
                       std::ranges::count(counters::secondRun, name) >
                   0;
        });
        if (!asked.metrics.empty()) {
            steps.push_back(asked);
        }
    }
    for (Step& step : steps) {
        step.coldCaches = options.coldCaches && step.measurement == Measurement::Counters;
    }
    counting.isRepeat = true;
    if (options.measurements.contains(Measurement::Instructions)) {
        steps.insert(steps.end(), runs - 1, counting);
    }
    return steps;
}

capture::FrameWriter startPlan(Measurement measurement) {
    const Tool tool = measurement == Measurement::Addresses ? Tool::Sanitizer : Tool::Cupti;
    const auto library = findTool(tool, cudaInUse());
    if (!library) {
        throw Error(explainMissing(tool, cudaInUse()));
    }
    if (const Check collector = checkCollector(); collector.state == Check::Broken) {
        fail("{} {}", collector.finding, collector.cure);
    }
    capture::FrameWriter plan;
    plan.add(capture::Plan{measurement}, library->string());
    return plan;
}

capture::FrameWriter planFor(const Step& step, const std::vector<PlannedLaunch>& launches,
                             const Skips& skips) {
    const Measurement measurement = step.measurement;
    auto plan = startPlan(measurement);
    if (step.coldCaches) {
        plan.add(capture::ColdCaches{});
    }
    for (const auto& [process, skip] : skips) {
        plan.add(skip, process);
    }
    for (const auto& name : step.metrics) {
        plan.add(capture::Metric{step.askedByUser ? 1U : 0U}, name);
    }
    for (const auto& launch : launches) {
        if (launch.whyNot(measurement).empty()) {
            plan.add(launch.wanted, launch.processKey + '\0' + launch.symbol);
        }
    }
    return plan;
}

/// Warp accesses to shared and global memory, if an instructions pass has counted them.
std::uint64_t knownAccesses(const std::vector<PassResults>& earlier, LaunchId launch) {
    std::uint64_t accesses = 0;
    const auto counting =
        std::ranges::find(earlier, Measurement::Instructions, &PassResults::measurement);
    if (counting == earlier.end()) {
        return 0;
    }
    for (const auto& [place, figures] : counting->launches.at(launch).figures) {
        if (const auto counts = countsFrom(figures);
            counts.sharedWavefronts + counts.globalSectors > 0) {
            accesses += counts.executions;
        }
    }
    return std::max<std::uint64_t>(accesses, counting->launches.at(launch).figures.empty() ? 0 : 1);
}

PassResults failedPass(Measurement measurement, const std::vector<PlannedLaunch>& plan,
                       const std::string& why) {
    PassResults results{.measurement = measurement, .failure = why};
    for (const auto& planned : plan) {
        results.launches[planned.wanted.launch].outcome.note = why;
    }
    return results;
}

} // namespace

int countAnalysisRuns(const AnalysisOptions& options, int runs) {
    return static_cast<int>(stepsFor(options, runs).size());
}

capture::FrameWriter planTimeline(const Selection& selection) {
    const auto in = [now = std::chrono::system_clock::now().time_since_epoch()](double seconds) {
        return std::chrono::nanoseconds(now).count() + static_cast<Nanoseconds>(seconds * 1e9);
    };
    auto plan = startPlan(Measurement::Timeline);
    plan.add(capture::Choice{selection.delaySeconds > 0 ? in(selection.delaySeconds) : 0,
                             selection.durationSeconds > 0
                                 ? in(selection.delaySeconds + selection.durationSeconds)
                                 : INT64_MAX,
                             selection.skippedLaunches,
                             selection.launches > 0 ? selection.launches : UINT64_MAX,
                             selection.waitsForStart ? 1U : 0U, selection.withStacks ? 1U : 0U},
             selection.range);
    if (selection.expectsHang) {
        plan.add(capture::ExpectHang{});
    }
    return plan;
}

TargetRun PassRunner::run(Measurement measurement, const capture::FrameWriter& plan,
                          const std::string& purpose, fs::path& captures,
                          std::set<std::string> awaited) {
    ++progress_.step;
    progress_.text = purpose;
    report_(progress_);
    captures = folder_ / fmt::format("{}-{}", progress_.step, nameOf(measurement));
    return runTarget(
        session_.recording.command, measurement, plan, captures, input_,
        {false, [this](const std::string& text) { report_({.text = text}); }, std::move(awaited)});
}

void PassRunner::warn(std::string text, bool lostData) {
    addOnce(result_.warnings, std::move(text));
    result_.lacksData = result_.lacksData || lostData;
}

void PassRunner::repeatTimeline(int runs) {
    for (int number = 2; number <= runs && !stopRequested(); ++number) {
        fs::path captures;
        const auto ending =
            run(Measurement::Timeline, planTimeline(session_.recording.command.selection),
                "Timing the program again", captures);
        auto times = readRunTimes(captures);
        if (ending.status == session_.recording.exitStatus && !ending.stopped && !times.empty()) {
            session_.repeats.push_back(std::move(times));
        } else {
            warn(fmt::format("Run {} is left out: the program {}.", number,
                             times.empty() ? "launched no kernel"
                                           : describeEnding(ending, session_.recording.command)),
                 true);
        }
        fs::remove_all(captures);
    }
}

void PassRunner::analyze(const AnalysisOptions& options, int runs) {
    const auto among =
        options.candidates ? std::optional(options.candidates(session_.trace)) : std::nullopt;
    const auto launches = options.launches.empty()
                              ? chooseLaunches(session_.trace, options.kernel, among)
                              : options.launches;
    if (launches.empty() && among && session_.trace.launchCount > 0) {
        return warn("Nothing was analysed: no launch is of the chosen kernels and devices.", true);
    }
    if (launches.empty()) {
        return warn(
            options.kernel.empty()
                ? "There is nothing to analyse: no kernel was recorded."
                : fmt::format("Nothing was analysed: no kernel matches \"{}\".", options.kernel),
            true);
    }
    auto plan = planLaunches(session_.trace, launches);
    const auto skips = planSkips(session_.trace);
    const Command& command = session_.recording.command;
    CodeLibrary library(session_);

    std::vector<PassResults> all;
    std::size_t firstRuns = 0;
    for (const Step& step : stepsFor(options, runs)) {
        const Measurement measurement = step.measurement;
        const bool continues =
            !step.isRepeat && !all.empty() && all.back().measurement == measurement;
        if (continues && !all.back().failure.empty()) {
            continue;
        }
        if (stopRequested()) {
            warn("The analysis was stopped on request. The passes that had finished are kept.",
                 true);
            break;
        }
        if (measurement == Measurement::Addresses) {
            for (auto& planned : plan) {
                planned.wanted.blockStride = chooseBlockStride(
                    session_, planned.wanted.launch, knownAccesses(all, planned.wanted.launch),
                    options.addressBudgetSeconds);
            }
        }
        TargetRun ending;
        try {
            fs::path captures;
            std::set<std::string> awaited;
            for (const auto& planned : plan) {
                if (options.endsEarly && planned.whyNot(measurement).empty()) {
                    awaited.insert(planned.processKey);
                }
            }
            ending = run(measurement, planFor(step, plan, skips),
                         fmt::format("{} in {}", purposeOf(measurement),
                                     counted(plan.size(), "launch", "launches")),
                         captures, awaited);
            const bool endedAlike =
                ending.endedEarly || (ending.status == session_.recording.exitStatus &&
                                      !ending.timedOut && !ending.stopped);
            all.push_back(readPassResults(
                measurement, captures, plan, library,
                endedAlike
                    ? "The program did not make the same launch in this run."
                    : fmt::format("In this run the program {}.", describeEnding(ending, command)),
                ending.endedEarly));
            fs::remove_all(captures);
        } catch (const Error& error) {
            all.push_back(failedPass(measurement, plan, error.what()));
        }
        auto& results = all.back();
        for (auto& [launch, result] : results.launches) {
            if (step.coldCaches && result.outcome.match != Match::Missing) {
                result.outcome.note +=
                    (result.outcome.note.empty() ? "" : " ") + std::string(coldCachesNote);
            }
        }
        if (!results.failure.empty()) {
            warn(fmt::format("The {} pass failed. {}", nameOf(measurement), results.failure), true);
        }
        for (const auto& warning : results.warnings) {
            warn(warning, false);
        }
        if (step.isRepeat) {
            continue;
        }
        ++firstRuns;
        if (continues) {
            ending.seconds += session_.recording.measurements.back().seconds;
        }
        std::erase_if(session_.recording.measurements, [&](const MeasurementLog& earlier) {
            return earlier.measurement == measurement;
        });
        session_.recording.measurements.push_back(
            {measurement, ending.seconds, results.failure, ending.log});
    }

    for (std::size_t i = 0; i < all.size(); ++i) {
        (i < firstRuns ? mergeResults : mergeRepeat)(session_, all[i], library);
    }
    auto folders = options.sourceFolders;
    folders.insert(folders.end(), {command.directory, fs::path(command.program).parent_path(),
                                   fs::path(command.program).parent_path().parent_path()});
    auto environment = environmentOf(command);
    folders.push_back(environment.contains("CUPY_CACHE_DIR")
                          ? fs::path(environment["CUPY_CACHE_DIR"])
                          : fs::path(environment["HOME"]) / ".cupy/kernel_cache");
    library.findSources(session_, folders);
}

} // namespace wg
