// The runs after the first. They are numbered for the progress line, have no terminal, and turn
// what goes wrong into warnings, since the timeline is saved already.
#pragma once

#include "core/record/options.h"
#include "core/record/program/run.h"
#include "core/record/progress.h"

namespace wg {

class LaterRuns {
public:
    /// Each run gets a folder in `folder`. `sofar` has the number of runs that are over, and of
    /// all. Warnings go to `result`.
    LaterRuns(const Command& command, fs::path folder, ReplayedInput& input, Progress sofar,
              ProgressCallback report, RecordResult& result);

    struct Finished {
        RunOutcome outcome;
        fs::path captures; ///< For the caller to read and remove.
    };

    /// `purpose` is for the progress line. For `awaited`, see RunRequest.
    Finished run(Measurement measurement, capture::FrameWriter plan, const std::string& purpose,
                 std::set<std::string> awaited = {});

    void warn(std::string text);
    /// Something that was asked for is not in the session.
    void warnOfLoss(std::string text);

private:
    const Command& command_;
    fs::path folder_;
    ReplayedInput& input_;
    Progress progress_;
    ProgressCallback report_;
    RecordResult& result_;
};

} // namespace wg
