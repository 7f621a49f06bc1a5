#include "core/record/partial_folder.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/utsname.h>
#include <thread>
#include <unistd.h>

namespace wg {
namespace {

fs::path listFolder() {
    return stateFolder() / "partial";
}

fs::path entryOf(const fs::path& folder) {
    return listFolder() / digest(folder.string());
}

} // namespace

PartialFolder::PartialFolder(const fs::path& folder)
    : path_(fs::canonical(folder)),
      lock_(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
    flock(lock_, LOCK_EX | LOCK_NB);
    std::error_code ignored;
    fs::create_directories(listFolder(), ignored);
    fs::create_directory_symlink(path_, entryOf(path_), ignored);
}

PartialFolder::~PartialFolder() {
    close(lock_);
}

void checkOutput(const fs::path& session, Replace replace) {
    std::error_code ignored;
    if (fs::exists(session, ignored) && !fs::is_regular_file(session, ignored)) {
        fail("Cannot write {}: it is not a plain file. Give -o a file name.", session.string());
    }
    if (replace == Replace::No && fs::exists(session, ignored)) {
        fail("{} exists already. Choose another name, or add --force to replace it.",
             session.string());
    }
}

PartialFolder PartialFolder::create(const fs::path& session, Replace replace) {
    checkOutput(session, replace);
    const fs::path folder = session.string() + partialExtension;
    std::error_code error;
    if (fs::create_directory(folder, error)) {
        return PartialFolder(folder);
    }
    if (error) {
        fail("Cannot write {}: {}.", session.string(), error.message());
    }
    if (isLocked(folder)) {
        fail("Another recording is writing {}. Choose another name; %p, %h or %q{{VARIABLE}} in it "
             "gives each "
             "process its own.",
             session.string());
    }
    fail("{} holds a recording that was cut off. Recover it with \"warpglass import {}\", or "
         "remove it.",
         folder.string(), shellJoin({folder}));
}

PartialFolder PartialFolder::reopen(const fs::path& folder) {
    if (std::error_code ignored; !fs::exists(folder / "command", ignored)) {
        fail("{} is a folder, but not one that a recording left: those are named "
             "NAME.warpglass.partial.",
             folder.string());
    }
    // When a recorder is killed, its lock stays for the 3 s that the program gets to end.
    for (int tenths = 0; isLocked(folder);
         std::this_thread::sleep_for(std::chrono::milliseconds(100))) {
        if (++tenths > 50) {
            fail("{} belongs to a recording that is still running.", folder.string());
        }
    }
    return PartialFolder(folder);
}

void PartialFolder::remove() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
    fs::remove(entryOf(path_), ignored);
}

std::vector<fs::path> abandonedFolders() {
    std::vector<fs::path> folders;
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(listFolder(), ignored)) {
        if (const auto folder = fs::read_symlink(entry, ignored);
            (fs::exists(folder / "1-timeline", ignored) ||
             fs::exists(folder / "remote", ignored)) &&
            !isLocked(folder)) {
            folders.push_back(folder);
        }
    }
    return folders;
}

std::string hostName() {
    utsname system{};
    uname(&system);
    return system.nodename;
}

std::string expandOutputName(std::string_view pattern) {
    std::string name;
    for (std::size_t used = 0; !pattern.empty(); pattern.remove_prefix(used)) {
        used = 2;
        if (pattern.starts_with("%h")) {
            name += hostName();
        } else if (pattern.starts_with("%p")) {
            name += std::to_string(getpid());
        } else if (pattern.starts_with("%q{")) {
            used = pattern.find('}') + 1;
            if (used == 0) {
                fail("The %q{{ in the output's name has no closing brace.");
            }
            const std::string variable(pattern.substr(3, used - 4));
            const char* value = std::getenv(variable.c_str());
            if (!value) {
                fail("The output's name has %q{{{0}}}, but {0} is not set.", variable);
            }
            name += value;
        } else {
            name += pattern.front();
            used = pattern.starts_with("%%") ? 2 : 1;
        }
    }
    return name;
}

} // namespace wg
