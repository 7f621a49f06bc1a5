#include "collector/host/thread_status.h"

#include "collector/host/thread_probe.h"
#include "core/base/file_descriptor.h"

#include <cstdlib>
#include <dirent.h>
#include <fcntl.h>
#include <memory>

namespace wg::collector {
namespace {

/// Empty if it cannot be read.
std::string readThreadFile(std::uint32_t thread, const char* name) {
    const std::string path = "/proc/self/task/" + std::to_string(thread) + "/" + name;
    const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    std::array<char, 1024> bytes;
    const ssize_t size = file.isOpen() ? read(file.get(), bytes.data(), bytes.size()) : 0;
    return {bytes.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
}

} // namespace

std::vector<std::uint32_t> listThreads() {
    std::vector<std::uint32_t> threads;
    const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir("/proc/self/task"), closedir);
    while (const dirent* const entry = folder ? readdir(folder.get()) : nullptr) {
        if (const auto number = std::strtoul(entry->d_name, nullptr, 10); number != 0) {
            threads.push_back(number);
        }
    }
    return threads;
}

std::optional<ThreadStatus> statusOfThread(std::uint32_t thread) {
    // "NUMBER (NAME) STATE ...", where the name may hold anything.
    constexpr int stateField = 3, blockedField = 32;
    const std::string text = readThreadFile(thread, "stat");
    const std::size_t open = text.find('('), close = text.rfind(") ");
    if (open == text.npos || close == text.npos || close < open) {
        return std::nullopt;
    }
    std::size_t at = close + 2;
    if (text[at] == 'Z' || text[at] == 'X') {
        return std::nullopt;
    }
    ThreadStatus status{.name = text.substr(open + 1, close - open - 1),
                        .isRunning = text[at] == 'R'};
    for (int field = stateField; field < blockedField && at != text.npos; ++field) {
        at = text.find(' ', at + 1);
    }
    if (at != text.npos) {
        status.blockedSignals = std::strtoull(text.c_str() + at, nullptr, 10);
    }
    return status;
}

std::optional<Nanoseconds> processorTimeOf(std::uint32_t thread) {
    timespec time{};
    if (clock_gettime(clockOfThread(thread), &time) != 0) {
        return std::nullopt;
    }
    return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

bool copySleepingStack(std::uint32_t thread, StackCopy& copy) {
    // "running", or a system call and its arguments, the stack pointer and the instruction.
    const std::string text = readThreadFile(thread, "syscall");
    const std::size_t last = text.rfind(" 0x");
    if (last == text.npos || last == 0) {
        return false;
    }
    const std::size_t beforeLast = text.rfind(" 0x", last - 1);
    if (beforeLast == text.npos) {
        return false;
    }
    copy.instruction = std::strtoull(text.c_str() + last, nullptr, 16);
    copy.stackPointer = std::strtoull(text.c_str() + beforeLast, nullptr, 16);
    copy.framePointer.reset();
    copy.copyStack();
    return copy.size > 0;
}

} // namespace wg::collector
