#include "core/record/program/guardian.h"

#include "core/record/program/pipe.h"

#include <cerrno>
#include <csignal>
#include <string>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <thread>
#include <vector>

namespace wg {
namespace {

/// A fork holds all that its parent had open, and a pipe does not end while anyone holds it: the
/// program would wait for ever for the end of its input. Only folders stay open, so that the
/// partial folder's lock lasts until the family has stopped writing there.
void closeInheritedFiles(const FileDescriptor& except) {
    std::vector<int> inherited;
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator("/proc/self/fd", ignored)) {
        const int number = std::stoi(entry.path().filename());
        if (number != except.get() && !fs::is_directory(entry.path(), ignored)) {
            inherited.push_back(number);
        }
    }
    for (const int number : inherited) {
        close(number);
    }
}

void awaitEnd(const FileDescriptor& pipe) {
    char nothing = 0;
    ssize_t result = 0;
    do {
        result = read(pipe.get(), &nothing, 1);
    } while (result < 0 && errno == EINTR);
}

void endFamily(ProcessFamily family) {
    const auto deadline = std::chrono::steady_clock::now() + gracePeriod;
    family.signal(SIGTERM);
    while (family.countAlive() > 0 && std::chrono::steady_clock::now() < deadline) {
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
    family.signal(SIGKILL);
}

/// It must not unwind into the recorder's stack, whose destructors remove files.
[[noreturn]] void guard(const ProcessFamily& family, const FileDescriptor& lifeline) noexcept {
    prctl(PR_SET_NAME, "wg-guardian");
    closeInheritedFiles(lifeline);
    awaitEnd(lifeline);
    endFamily(family);
    _exit(0);
}

} // namespace

Guardian::Guardian(const ProcessFamily& family) {
    Pipe pipe;
    try {
        pipe = makePipe("guard the program");
    } catch (const Error&) {
        return;
    }
    process_ = fork();
    if (process_ == 0) {
        pipe.writeEnd = FileDescriptor();
        guard(family, pipe.readEnd);
    }
    lifeline_ = std::move(pipe.writeEnd);
}

Guardian::~Guardian() {
    if (process_ > 0) {
        kill(process_, SIGKILL);
        waitpid(process_, nullptr, 0);
    }
}

} // namespace wg
