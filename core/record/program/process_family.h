// All the processes of one run: the program, its descendants, and those that they have left behind.
#pragma once

#include "core/base/files.h"

#include <chrono>
#include <set>
#include <string>
#include <sys/types.h>

namespace wg {

/// How long processes that were asked to end have, before they are killed.
inline constexpr std::chrono::seconds gracePeriod{3};

/// A process group would not do: the program must stay in the terminal's, and launchers make their
/// own. Each call reads all of /proc instead.
class ProcessFamily {
public:
    /// `folder` is the run's capture folder, which each of them has in its environment.
    ProcessFamily(pid_t program, const fs::path& folder);

    std::size_t countAlive();
    void signal(int signal);

private:
    void findMembers();

    std::string variable_;    ///< As /proc/PID/environ has it.
    std::set<pid_t> members_; ///< Remembered, because one may lose its parent and its variables.
};

} // namespace wg
