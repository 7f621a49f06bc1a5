// All the processes of one run: the program, its descendants, and those that they have left behind.
#pragma once

#include "core/base/files.h"

#include <set>
#include <sys/types.h>

namespace wg {

class ProcessFamily {
public:
    /// `folder` is the run's capture folder, which each of them has in its environment.
    ProcessFamily(pid_t program, const fs::path& folder);
    ProcessFamily(const ProcessFamily&) = delete;
    ProcessFamily& operator=(const ProcessFamily&) = delete;
    ~ProcessFamily();

    /// Returns how many got it. Signal 0 only counts them.
    std::size_t signal(int signal);

private:
    std::string variable_;
    std::set<pid_t> members_;
    /// A process that waits on this pipe, and ends the family if we are killed.
    pid_t guardian_ = -1;
    int lifeline_ = -1;
};

} // namespace wg
