#include "core/record/program/process_family.h"

#include "core/capture/records.h"

#include <csignal>
#include <fcntl.h>
#include <map>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

namespace wg {

ProcessFamily::ProcessFamily(pid_t program, const fs::path& folder)
    : variable_(std::string(capture::folderVariable) + "=" + folder.string() + '\0'),
      members_{program} {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) {
        return;
    }
    guardian_ = fork();
    close(ends[guardian_ == 0 ? 1 : 0]);
    lifeline_ = ends[1];
    if (guardian_ != 0) {
        return;
    }

    prctl(PR_SET_NAME, "wg-guardian");
    for (char nothing = 0; read(ends[0], &nothing, 1) < 0 && errno == EINTR;) {
    }
    signal(SIGTERM);
    for (int waited = 0; waited < 30 && signal(0) > 0; ++waited) {
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
    signal(SIGKILL);
    _exit(0);
}

ProcessFamily::~ProcessFamily() {
    if (guardian_ > 0 && kill(guardian_, SIGKILL) == 0) {
        waitpid(guardian_, nullptr, 0);
    }
    close(lifeline_);
}

std::size_t ProcessFamily::signal(int signal) {
    std::multimap<pid_t, pid_t> children;
    std::set<pid_t> alive;
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator("/proc", ignored)) {
        const auto pid =
            static_cast<pid_t>(std::strtol(entry.path().filename().c_str(), nullptr, 10));
        const std::string status = pid > 0 ? readFile(entry.path() / "stat").value_or("") : "";
        // "pid (name) state parent ...", where the name can hold anything.
        const auto end = status.rfind(')');
        if (end == std::string::npos || end + 4 >= status.size() || status[end + 2] == 'Z') {
            continue;
        }
        children.emplace(static_cast<pid_t>(std::strtol(status.c_str() + end + 4, nullptr, 10)),
                         pid);
        if (members_.contains(pid) ||
            readFile(entry.path() / "environ").value_or("").find(variable_) != std::string::npos) {
            alive.insert(pid);
        }
    }
    for (std::vector open(alive.begin(), alive.end()); !open.empty();) {
        auto [child, end] = children.equal_range(open.back());
        for (open.pop_back(); child != end; ++child) {
            if (alive.insert(child->second).second) {
                open.push_back(child->second);
            }
        }
    }
    members_ = alive;
    for (const pid_t pid : members_) {
        kill(pid, signal);
    }
    return members_.size();
}

} // namespace wg
