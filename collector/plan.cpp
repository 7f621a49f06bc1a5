#include "collector/plan.h"

#include "core/capture/frames.h"

namespace wg::collector {
namespace {

void addWanted(Plan& plan, const capture::Wanted& wanted, std::string_view keyAndSymbol) {
    const auto keyEnd = keyAndSymbol.find('\0');
    if (keyEnd == std::string_view::npos) {
        return;
    }
    const std::string key(keyAndSymbol.substr(0, keyEnd));
    const std::string symbol(keyAndSymbol.substr(keyEnd + 1));
    plan.processes[key].wanted.push_back({wanted, symbol});
}

void addFrame(Plan& plan, const capture::Frame& frame) {
    if (const auto start = frame.as<capture::Plan>()) {
        plan.measurement = start->measurement;
        plan.library = frame.tail<capture::Plan>();
    } else if (const auto choice = frame.as<capture::Choice>()) {
        plan.choice = *choice;
        plan.range = frame.tail<capture::Choice>();
    } else if (const auto metric = frame.as<capture::Metric>()) {
        plan.metrics.push_back({.name = std::string(frame.tail<capture::Metric>()),
                                .askedByUser = metric->askedByUser != 0,
                                .group = metric->group});
    } else if (const auto wanted = frame.as<capture::Wanted>()) {
        addWanted(plan, *wanted, frame.tail<capture::Wanted>());
    } else if (const auto skip = frame.as<capture::Skip>()) {
        plan.processes[std::string(frame.tail<capture::Skip>())].skips.push_back(*skip);
    } else if (const auto saving = frame.as<capture::Saving>()) {
        plan.saving = saving;
        plan.savingFolder = frame.tail<capture::Saving>();
    } else if (const auto sampling = frame.as<capture::SamplingPeriod>()) {
        plan.samplingPeriod = sampling->period;
    } else if (frame.type == capture::Type::ColdCaches) {
        plan.wantsColdCaches = true;
    } else if (frame.type == capture::Type::ExpectHang) {
        plan.expectsHang = true;
    } else if (frame.type == capture::Type::SampleHost) {
        plan.samplesHost = true;
    } else if (frame.type == capture::Type::WholeGraphs) {
        plan.timesGraphsWhole = true;
    }
}

} // namespace

Plan readPlan(std::istream& file) {
    Plan plan;
    capture::readFrames(file, [&](const capture::Frame& frame) { addFrame(plan, frame); });
    return plan;
}

} // namespace wg::collector
