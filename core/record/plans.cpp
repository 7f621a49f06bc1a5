#include "core/record/plans.h"

#include "core/base/error.h"
#include "core/base/installation.h"
#include "core/capture/host_records.h"
#include "core/record/machine/doctor.h"
#include "core/record/machine/driver.h"

#include <chrono>

namespace wg {
namespace {

Tool libraryOf(Instrument instrument) {
    switch (instrument) {
    case Instrument::Sanitizer: return Tool::Sanitizer;
    case Instrument::Cupti: break;
    }
    return Tool::Cupti;
}

capture::FrameWriter startPlan(Measurement measurement) {
    const Tool tool = libraryOf(kindOf(measurement).instrument);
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

capture::Choice choiceOf(const Selection& selection) {
    const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
    const auto after = [now](double seconds) {
        return now.count() + static_cast<Nanoseconds>(seconds * 1e9);
    };
    capture::Choice choice{.skip = selection.skippedLaunches,
                           .waitsForStart = selection.waitsForStart,
                           .withStacks = selection.recordsStacks()};
    if (selection.delaySeconds > 0) {
        choice.from = after(selection.delaySeconds);
    }
    if (selection.durationSeconds > 0) {
        choice.until = after(selection.delaySeconds + selection.durationSeconds);
    }
    if (selection.launches > 0) {
        choice.count = selection.launches;
    }
    return choice;
}

} // namespace

capture::FrameWriter planTimeline(const Selection& selection) {
    const capture::Choice choice = choiceOf(selection);
    auto plan = startPlan(Measurement::Timeline);
    plan.add(choice, selection.range);
    if (selection.expectsHang) {
        plan.add(capture::ExpectHang{});
    }
    if (selection.hostDetail == HostDetail::All) {
        plan.add(capture::SampleHost{});
    }
    if (selection.timesGraphsWhole) {
        plan.add(capture::WholeGraphs{});
    }
    return plan;
}

void addSavingAsItGoes(capture::FrameWriter& plan, const SavedLaunches& store, bool hasPattern) {
    // Saving disturbs the timeline, which is worth a second run while that is as quick as this.
    constexpr std::chrono::seconds quickRun{3};
    const std::chrono::nanoseconds from =
        (std::chrono::system_clock::now() + quickRun).time_since_epoch();
    plan.add(
        capture::Saving{.cap = store.cap(), .asksAboutKernels = hasPattern, .from = from.count()},
        store.folder().path().string());
}

capture::FrameWriter planSaving(const std::vector<PlannedLaunch>& launches, const Skips& skips,
                                const SavedLaunches& store) {
    auto plan = planMeasurement({.measurement = Measurement::Timeline}, launches, skips);
    plan.add(capture::Saving{.cap = store.cap(), .followsPlan = 1}, store.folder().path().string());
    return plan;
}

capture::FrameWriter planReplay(const std::vector<ScheduledRun>& parts) {
    if (parts.empty()) {
        return startPlan(Measurement::Timeline);
    }
    auto plan = startPlan(parts.front().measurement);
    if (parts.front().coldCaches) {
        plan.add(capture::ColdCaches{});
    }
    for (std::uint32_t group = 0; group < parts.size(); ++group) {
        for (const auto& name : parts[group].metrics) {
            plan.add(capture::Metric{.askedByUser = parts[group].hasUsersMetrics, .group = group},
                     name);
        }
    }
    return plan;
}

capture::FrameWriter planMeasurement(const ScheduledRun& run,
                                     const std::vector<PlannedLaunch>& launches,
                                     const Skips& skips) {
    auto plan = startPlan(run.measurement);
    if (run.coldCaches) {
        plan.add(capture::ColdCaches{});
    }
    for (const auto& [process, skip] : skips) {
        plan.add(skip, process);
    }
    for (const auto& name : run.metrics) {
        plan.add(capture::Metric{.askedByUser = run.hasUsersMetrics}, name);
    }
    for (const auto& launch : launches) {
        if (launch.whyNot(run.measurement).empty()) {
            plan.add(launch.wanted, launch.processKey + '\0' + launch.symbol);
        }
    }
    return plan;
}

} // namespace wg
