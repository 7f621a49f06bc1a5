#include "tests/collector/stand_in_run.h"

#include <gtest/gtest.h>

#include <sstream>
#include <utility>

namespace wg::test {

Captured::Captured(std::string bytes) : bytes_(std::move(bytes)) {
    std::istringstream file(bytes_);
    const bool isWhole = capture::readFrames(
        file, [&](const capture::Frame& frame) { frames_.emplace_back(frame.type, frame.body); });
    EXPECT_TRUE(isWhole);
}

Captured::Marks Captured::marks() const {
    Marks marks;
    for (const auto& [figure, tail] : all<capture::Figure>()) {
        marks[figure.launch] += figure.value;
    }
    for (const auto& [counter, tail] : all<capture::Counter>()) {
        marks[counter.launch] += static_cast<std::uint64_t>(counter.value);
    }
    for (const auto& [access, tail] : all<capture::Access>()) {
        marks[access.launch] += access.totals.accesses;
    }
    return marks;
}

Captured::Problems Captured::problems() const {
    Problems problems;
    for (const auto& [problem, text] : all<capture::Problem>()) {
        problems.emplace_back(problem.cause, text);
    }
    return problems;
}

void StandInRun::start(const capture::FrameWriter& plan) {
    std::istringstream file{std::string(plan.bytes())};
    const collector::Libraries libraries{.driver = driver, .cupti = cupti, .sanitizer = sanitizer};
    collector_.emplace(collector::readPlan(file), sink, libraries);
    pass_ = collector::startPass(*collector_);
}

Captured StandInRun::finish(collector::Ending ending) {
    collector::endPass(*collector_, *pass_, ending);
    return Captured(sink.bytes);
}

capture::Wanted wantedStep(LaunchId id, std::uint32_t ordinal) {
    const Launch step;
    return {.launch = id,
            .key = {.grid = step.grid, .block = step.block},
            .ordinal = ordinal,
            .samplingPeriod = 7,
            .blockStride = 1};
}

capture::FrameWriter planOf(Measurement measurement, const std::vector<capture::Wanted>& steps) {
    capture::FrameWriter plan;
    plan.add(capture::Plan{measurement});
    if (measurement == Measurement::Instructions) {
        plan.add(capture::Metric{}, "smsp__sass_inst_executed");
    } else if (measurement == Measurement::Counters) {
        plan.add(capture::Metric{}, "dram__bytes.sum");
    }
    for (const auto& step : steps) {
        plan.add(step, std::string(standInKey) + '\0' + stepKernel);
    }
    return plan;
}

} // namespace wg::test
