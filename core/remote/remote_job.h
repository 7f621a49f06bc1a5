// Recording and analysis on the command's host. The work goes on there if the connection drops; a
// partial folder here then names it, until fetchRemoteJob() has brought the session home.
#pragma once

#include "core/base/error.h"
#include "core/record/options.h"
#include "core/record/partial_folder.h"
#include "core/record/progress.h"

namespace wg {

/// A failure after which the job goes on. The message ends with the command that fetches it.
class JobKept : public Error {
public:
    JobKept(const std::string& situation, const std::string& fetchCommand);

    /// The message without that command, for a caller that has another way to fetch.
    const std::string& situation() const { return situation_; }

private:
    std::string situation_;
};

/// `flags` are those for the recorder there, without the output's.
RecordResult recordRemotely(const RecordOptions& options, const std::vector<std::string>& flags,
                            const ProgressCallback& progress);

/// The caller has the user's consent.
RecordResult analyzeRemotely(const fs::path& session, const Command& command,
                             const std::vector<std::string>& flags,
                             const ProgressCallback& progress);

/// Waits for the job to end, makes the new file `session`, and removes the job from its host.
RecordResult fetchRemoteJob(const PartialFolder& folder, const fs::path& session,
                            const ProgressCallback& progress);

} // namespace wg
