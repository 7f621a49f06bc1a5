// Temporary folders, and the step that turns a draft in one into the user's file.
#include "core/base/error.h"
#include "core/base/file_descriptor.h"
#include "core/base/files.h"

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <linux/limits.h>
#include <mutex>
#include <semaphore.h>
#include <set>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <thread>

namespace wg {
namespace {

/// The temporary folders that exist. After a signal the mutex is taken for good, so that the other
/// threads can make no further folder and publish no draft while the process ends.
struct LiveFolders {
    std::mutex mutex;
    std::set<fs::path> paths;
};

LiveFolders& liveFolders() {
    static auto& folders = *new LiveFolders; // never destroyed: a signal may come during exit
    return folders;
}

// A handler may do next to nothing, so it only wakes a thread.
sem_t signalArrived;
std::atomic<int> arrivedSignal = 0;

void onEndingSignal(int signal) {
    arrivedSignal = signal;
    sem_post(&signalArrived);
}

/// Another thread may be adding a file just then, which makes one attempt fail.
void removeBusyFolder(const fs::path& folder) {
    constexpr int attempts = 10;
    for (int attempt = 0; attempt < attempts; ++attempt) {
        std::error_code error;
        fs::remove_all(folder, error);
        if (!error) {
            return;
        }
    }
}

void cleanUpAfterSignal() {
    TEMP_FAILURE_RETRY(sem_wait(&signalArrived));
    const std::lock_guard lock(liveFolders().mutex);
    for (const auto& folder : liveFolders().paths) {
        removeBusyFolder(folder);
    }
    // A shell stops its script only if the command died of the signal.
    std::signal(arrivedSignal, SIG_DFL);
    std::raise(arrivedSignal);
}

/// Where a chain of symbolic links ends, whether or not a file is there yet.
fs::path followLinks(const fs::path& path) {
    // The kernel goes first: it refuses a loop, and a stranger's link in a folder such as /tmp.
    struct stat status{};
    if (stat(path.c_str(), &status) != 0 && errno != ENOENT) {
        throw WriteError(path, errno);
    }
    fs::path target = path;
    while (fs::is_symlink(target)) {
        target = target.parent_path() / fs::read_symlink(target);
    }
    return target;
}

/// Gives a draft the owner, group, mode and access list of the file that it is about to replace,
/// as far as this user and this file system allow. Nobody gains access by it.
void copyPermissions(const fs::path& old, int draft) {
    struct stat status{};
    if (stat(old.c_str(), &status) != 0) {
        return;
    }
    const bool keptGroup = fchown(draft, status.st_uid, status.st_gid) == 0 ||
                           fchown(draft, geteuid(), status.st_gid) == 0;
    if (!keptGroup) {
        fchmod(draft, status.st_mode & (S_IRWXU | S_IRWXO));
        return;
    }
    constexpr const char* accessList = "system.posix_acl_access";
    std::string list(XATTR_SIZE_MAX, '\0');
    const auto size = getxattr(old.c_str(), accessList, list.data(), list.size());
    if (size > 0) {
        fsetxattr(draft, accessList, list.data(), size, 0);
    } else {
        fremovexattr(draft, accessList); // one that the draft inherited from its folder
    }
    fchmod(draft, status.st_mode & (S_IRWXU | S_IRWXG | S_IRWXO));
}

/// Returns 0, or the value of errno.
int renameUnlessEnding(const fs::path& from, const fs::path& to) {
    const std::lock_guard lock(liveFolders().mutex);
    if (std::rename(from.c_str(), to.c_str()) != 0) {
        return errno;
    }
    return 0;
}

} // namespace

void removeTemporaryFoldersOnSignal() {
    static std::once_flag started;
    std::call_once(started, [] {
        sem_init(&signalArrived, 0, 0);
        std::thread(cleanUpAfterSignal).detach();
    });
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
        struct sigaction action{};
        sigaction(signal, nullptr, &action);
        if (action.sa_handler == SIG_DFL) {
            action.sa_handler = onEndingSignal;
            action.sa_flags = SA_RESTART;
            sigaction(signal, &action, nullptr);
        }
    }
}

TemporaryFolder::TemporaryFolder(const fs::path& prefix) {
    std::string name = fs::absolute(prefix).string() + "XXXXXX";
    const std::lock_guard lock(liveFolders().mutex);
    if (!mkdtemp(name.data())) {
        const int cause = errno;
        fail("Cannot write in {}: {}.", fs::path(name).parent_path().string(),
             std::strerror(cause));
    }
    path_ = name;
    liveFolders().paths.insert(path_);
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
    const std::lock_guard lock(liveFolders().mutex);
    liveFolders().paths.erase(path_);
}

void publishFile(const fs::path& from, const fs::path& to, Replace replace) {
    const fs::path target = followLinks(to);
    if (fs::exists(target) && replace == Replace::No) {
        fail("{} exists already. Choose another name, or add --force to replace it.", to.string());
    }
    if (fs::exists(target) && !fs::is_regular_file(target)) {
        fail("Cannot write {}: it is not a plain file.", to.string());
    }
    const FileDescriptor draft(open(from.c_str(), O_RDONLY | O_CLOEXEC));
    if (!draft.isOpen() || fsync(draft.get()) != 0) {
        throw WriteError(to, errno);
    }
    copyPermissions(target, draft.get());
    const int cause = renameUnlessEnding(from, target);
    if (cause == EXDEV) { // a link leads to another file system
        copyAtomically(from, to);
        fs::remove(from);
    } else if (cause != 0) {
        throw WriteError(to, cause);
    }
}

void writeAtomically(const fs::path& path,
                     const std::function<void(const fs::path& draft)>& write) {
    const TemporaryFolder staging(followLinks(path).string() + ".saving-");
    const fs::path draft = staging.path() / "draft";
    try {
        write(draft);
    } catch (const WriteError& error) {
        throw WriteError(path, error.cause());
    }
    publishFile(draft, path, Replace::Yes);
}

void copyAtomically(const fs::path& from, const fs::path& to) {
    writeAtomically(to, [&](const fs::path& draft) { writeFile(draft, MappedFile(from).bytes()); });
}

} // namespace wg
