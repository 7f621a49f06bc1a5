// Makes sessions of other profilers' files, which are told apart by what they hold.
#pragma once

#include "core/session/session_file.h"

namespace wg {

struct NamedFile {
    std::string name; ///< For messages.
    fs::path path;
};

/// Makes the new file `session`. Several files, sessions among them, are merged: see
/// mergeSessions().
void importFiles(const std::vector<NamedFile>& inputs, const std::string& meetingPoint,
                 const fs::path& session);

/// A session, or any file that can be imported.
Session loadAny(const fs::path& path);

} // namespace wg
