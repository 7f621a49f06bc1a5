// NAME.warpglass.partial: where captures stay until a session has been made of them.
#pragma once

#include "core/base/files.h"

#include <vector>

namespace wg {

inline constexpr const char* partialExtension = ".partial";

/// Holds the folder's lock. Unless it is removed, it stays listed for recovery.
class PartialFolder {
public:
    /// Claims the session's name, and shows that its folder can be written, before the program has
    /// run.
    static PartialFolder create(const fs::path& session, Replace replace);
    /// Throws if it is no such folder, or if a recording still uses it.
    static PartialFolder reopen(const fs::path& folder);
    PartialFolder(const PartialFolder&) = delete;
    PartialFolder& operator=(const PartialFolder&) = delete;
    ~PartialFolder();

    const fs::path& path() const { return path_; }
    fs::path timelineCaptures() const { return path_ / "1-timeline"; }
    /// A session without events, which says how the program was started.
    fs::path commandFile() const { return path_ / "command"; }
    /// The name of a job on the command's host, if the captures are there and not here.
    fs::path remoteJobFile() const { return path_ / "remote"; }
    void remove();

private:
    explicit PartialFolder(const fs::path& folder);

    fs::path path_;
    int lock_;
};

/// This user's partial folders whose recorders have died.
std::vector<fs::path> abandonedFolders();

/// Throws unless a session may be written under this name.
void checkOutput(const fs::path& session, Replace replace);

/// Replaces %h by the host's name, %p by our process id, %q{NAME} by that variable, and %% by %.
std::string expandOutputName(std::string_view pattern);
std::string hostName();

} // namespace wg
