#include "core/record/measure/schedule.h"

#include "core/session/counters.h"

#include <algorithm>

namespace wg {
namespace {

ScheduledRun instructionsRun() {
    ScheduledRun run{.measurement = Measurement::Instructions};
    for (const auto& field : countFields) {
        run.metrics.emplace_back(field.sassMetric);
    }
    return run;
}

bool isStandardCounter(const std::string& name) {
    return std::ranges::count(counters::firstRun, name) > 0 ||
           std::ranges::count(counters::secondRun, name) > 0;
}

/// core/session/counters.h says why the standard ones take two runs. The user's take a third.
std::vector<ScheduledRun> counterRuns(std::vector<std::string> usersMetrics) {
    std::vector<ScheduledRun> runs{
        {.measurement = Measurement::Counters,
         .metrics = {counters::firstRun.begin(), counters::firstRun.end()}},
        {.measurement = Measurement::Counters,
         .metrics = {counters::secondRun.begin(), counters::secondRun.end()},
         .continues = true}};
    std::erase_if(usersMetrics, isStandardCounter);
    if (!usersMetrics.empty()) {
        runs.push_back({.measurement = Measurement::Counters,
                        .metrics = std::move(usersMetrics),
                        .hasUsersMetrics = true,
                        .continues = true});
    }
    return runs;
}

/// A measurement takes one run and no names, unless it is listed here.
std::vector<ScheduledRun> runsOf(Measurement measurement, const AnalysisOptions& options) {
    switch (measurement) {
    case Measurement::Instructions: return {instructionsRun()};
    case Measurement::Counters: return counterRuns(options.metrics);
    default: return {ScheduledRun{.measurement = measurement}};
    }
}

} // namespace

std::vector<ScheduledRun> scheduleRuns(const AnalysisOptions& options, int timedRuns) {
    std::vector<ScheduledRun> runs;
    std::vector<ScheduledRun> repeats;
    for (const Measurement measurement : options.measurements) {
        const MeasurementKind& kind = kindOf(measurement);
        for (ScheduledRun& run : runsOf(measurement, options)) {
            run.coldCaches = options.coldCaches && kind.takesColdCaches;
            runs.push_back(run);
            if (kind.isRepeated) {
                run.isRepeat = true;
                repeats.insert(repeats.end(), timedRuns - 1, run);
            }
        }
    }
    runs.insert(runs.end(), repeats.begin(), repeats.end());
    return runs;
}

int countAnalysisRuns(const AnalysisOptions& options, int timedRuns) {
    return static_cast<int>(scheduleRuns(options, timedRuns).size());
}

int countFullAnalysisRuns(int timedRuns) {
    return countAnalysisRuns(
        {.measurements = {launchMeasurements.begin(), launchMeasurements.end()}}, timedRuns);
}

} // namespace wg
