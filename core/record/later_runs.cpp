#include "core/record/later_runs.h"

#include "core/record/problems.h"

#include <fmt/format.h>

#include <utility>

namespace wg {

LaterRuns::LaterRuns(const Command& command, fs::path folder, ReplayedInput& input, Progress sofar,
                     ProgressCallback report, RecordResult& result)
    : command_(command), folder_(std::move(folder)), input_(input), progress_(std::move(sofar)),
      report_(std::move(report)), result_(result) {}

LaterRuns::Finished LaterRuns::run(Measurement measurement, capture::FrameWriter plan,
                                   const std::string& purpose, std::set<std::string> awaited) {
    ++progress_.step;
    progress_.text = purpose;
    report_(progress_);
    const RunRequest request{
        .measurement = measurement,
        .plan = std::move(plan),
        .folder = folder_ / fmt::format("{}-{}", progress_.step, nameOf(measurement)),
        .awaited = std::move(awaited),
        .remark = [this](const std::string& text) { report_({.text = text}); }};
    return {.outcome = runProgram(command_, request, input_), .captures = request.folder};
}

void LaterRuns::warn(std::string text) {
    addOnce(result_.warnings, std::move(text));
}

void LaterRuns::warnOfLoss(std::string text) {
    warn(std::move(text));
    result_.lacksData = true;
}

} // namespace wg
