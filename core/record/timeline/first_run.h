// Makes a session of the first run: its timeline, how the program was started, and notes on
// whatever makes the timeline less than the whole story.
#pragma once

#include "core/record/options.h"
#include "core/record/partial_folder.h"
#include "core/record/program/run.h"
#include "core/session/session.h"

namespace wg {

/// What is known before the program runs. It is also kept in `folder`, where a recovery finds it.
Recording startRecording(const Command& command, const std::string& host,
                         const PartialFolder& folder);

/// Completes `recording`, writes the session `output` and removes the captures. Returns whether
/// there is GPU work. If it throws, the captures stay.
bool saveTimeline(const PartialFolder& folder, const std::string& host, const RunOutcome& outcome,
                  Recording& recording, const fs::path& output, const RecordOptions& options);

/// Makes the new file `session` of a first run whose outcome nobody saw.
Recording recoverTimeline(const PartialFolder& folder, const fs::path& session);

} // namespace wg
