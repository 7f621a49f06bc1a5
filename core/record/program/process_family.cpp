#include "core/record/program/process_family.h"

#include "core/capture/protocol.h"

#include <csignal>
#include <cstdlib>
#include <map>
#include <sstream>
#include <vector>

namespace wg {
namespace {

struct LiveProcess {
    pid_t pid = 0;
    pid_t parent = 0;
};

/// Nothing for a zombie, and for an entry of /proc that is no process.
std::optional<LiveProcess> readProcess(const fs::path& entry) {
    const auto pid = static_cast<pid_t>(std::strtol(entry.filename().c_str(), nullptr, 10));
    if (pid <= 0) {
        return std::nullopt;
    }
    // "pid (name) state parent ...", where the name can hold anything.
    const std::string status = readFile(entry / "stat").value_or("");
    const auto endOfName = status.rfind(')');
    if (endOfName == std::string::npos) {
        return std::nullopt;
    }
    std::istringstream fields(status.substr(endOfName + 1));
    char state = 0;
    pid_t parent = 0;
    fields >> state >> parent;
    if (fields.fail() || state == 'Z') {
        return std::nullopt;
    }
    return LiveProcess{.pid = pid, .parent = parent};
}

bool hasVariable(const fs::path& entry, const std::string& variable) {
    return readFile(entry / "environ").value_or("").find(variable) != std::string::npos;
}

void addDescendants(std::set<pid_t>& processes, const std::multimap<pid_t, pid_t>& children) {
    std::vector<pid_t> unvisited(processes.begin(), processes.end());
    while (!unvisited.empty()) {
        const auto [first, end] = children.equal_range(unvisited.back());
        unvisited.pop_back();
        for (auto link = first; link != end; ++link) {
            const pid_t child = link->second;
            if (!processes.contains(child)) {
                processes.insert(child);
                unvisited.push_back(child);
            }
        }
    }
}

} // namespace

ProcessFamily::ProcessFamily(pid_t program, const fs::path& folder)
    : variable_(std::string(capture::folderVariable) + "=" + folder.string() + '\0'),
      members_{program} {}

void ProcessFamily::findMembers() {
    std::multimap<pid_t, pid_t> children;
    std::set<pid_t> alive;
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator("/proc", ignored)) {
        const auto process = readProcess(entry.path());
        if (!process) {
            continue;
        }
        children.emplace(process->parent, process->pid);
        if (members_.contains(process->pid) || hasVariable(entry.path(), variable_)) {
            alive.insert(process->pid);
        }
    }
    addDescendants(alive, children);
    members_ = std::move(alive);
}

std::size_t ProcessFamily::countAlive() {
    findMembers();
    return members_.size();
}

void ProcessFamily::signal(int signal) {
    findMembers();
    for (const pid_t pid : members_) {
        kill(pid, signal);
    }
}

} // namespace wg
