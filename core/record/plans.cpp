#include "core/record/plans.h"

#include "core/base/error.h"
#include "core/base/installation.h"
#include "core/capture/protocol.h"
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
                           .withStacks = selection.withStacks};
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
