// Turns the captures of a program's first run into a session's trace.
#pragma once

#include "core/session/session_file.h"

namespace wg {

struct TimelineImport {
    std::vector<Process> processes;
    std::uint64_t gpuEvents = 0;
    bool complete = true;
    bool startedCuda = false, ranOutOfRoom = false, lostRecords = false;
    Nanoseconds origin = 0;
    std::uint64_t leftOutLaunches = 0;
    std::vector<std::string> notes;
    std::string failure; ///< Why a process recorded nothing.
};

enum class HostSources : bool { LeaveOut, Keep };

/// Streams the captures in `folder` into the new file `session`.
TimelineImport importTimeline(const fs::path& folder, const fs::path& session,
                              const std::string& host, HostSources sources = HostSources::LeaveOut);

/// Only each kernel's launches and time, for a repeated run.
RunTimes readRunTimes(const fs::path& folder);

} // namespace wg
