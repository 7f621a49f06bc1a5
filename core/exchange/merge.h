// Several sessions on one time axis.
#pragma once

#include "core/session/session_file.h"

namespace wg {

struct NamedSession {
    std::string name; ///< For messages.
    Session session;
};

/// Aligns them by their hosts' clocks or, given `meetingPoint`, so that the first NVTX range or
/// mark of that name ends at the same time in each. Writes the new file `path`, whose first note
/// says how.
void mergeSessions(std::vector<NamedSession> parts, const std::string& meetingPoint,
                   const fs::path& path);

} // namespace wg
