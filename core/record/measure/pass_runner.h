#pragma once

#include "core/record/program/target.h"
#include "core/record/recorder.h"

namespace wg {

/// Runs the passes after the first, keeping their captures under `folder`, and puts what they
/// measured into the session. A pass that fails costs only its own data.
class PassRunner {
public:
    PassRunner(Session& session, fs::path folder, ReplayedInput& input, Progress progress,
               ProgressCallback report, RecordResult& result)
        : session_(session), folder_(std::move(folder)), input_(input),
          progress_(std::move(progress)), report_(std::move(report)), result_(result) {}

    void repeatTimeline(int runs);
    void analyze(const AnalysisOptions& options, int runs);

private:
    TargetRun run(Measurement measurement, const capture::FrameWriter& plan,
                  const std::string& purpose, fs::path& captures,
                  std::set<std::string> awaited = {});
    void warn(std::string text, bool lostData);

    Session& session_;
    fs::path folder_;
    ReplayedInput& input_;
    Progress progress_;
    ProgressCallback report_;
    RecordResult& result_;
};

/// The start of every plan. Throws if the library that the pass needs is missing.
capture::FrameWriter planTimeline(const Selection& selection);

} // namespace wg
