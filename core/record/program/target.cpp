#include "core/record/program/target.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/capture/reader.h"
#include "core/record/machine/driver.h"
#include "core/record/program/process_family.h"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <fcntl.h>
#include <fstream>
#include <poll.h>
#include <set>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

namespace wg {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr Seconds gracePeriod{3}, lastCall{0.5}, waitForStragglers{2};
constexpr std::size_t keptLogBytes = 8192;

// Signal handlers force these to be global.
std::atomic<int> stopSignal = 0;
std::atomic<bool> targetGotSignal = false;

void onStopSignal(int signal, siginfo_t* info, void* /*context*/) {
    targetGotSignal = info->si_code == SI_KERNEL; // the terminal signals the whole foreground group
    stopSignal = signal;
}

void overlay(Environment& environment, const std::vector<std::string>& assignments) {
    for (const auto& assignment : assignments) {
        if (const auto equals = assignment.find('='); equals != std::string::npos) {
            environment[assignment.substr(0, equals)] = assignment.substr(equals + 1);
        }
    }
}

bool isStored(std::string_view variable) {
    return variable.starts_with("CUDA_") || variable == "PATH" || variable == "LD_LIBRARY_PATH";
}

bool areDone(const std::set<std::string>& processes, const fs::path& folder) {
    return !processes.empty() && std::ranges::all_of(processes, [&](const std::string& key) {
        return fs::exists(folder / (key + capture::doneExtension));
    });
}

TargetRun awaitTarget(pid_t child, const fs::path& folder, double timeoutSeconds,
                      const RunControl& control) {
    TargetRun run;
    const auto start = Clock::now();
    std::optional<Clock::time_point> askedAt, endedAt;
    ProcessFamily family(child, folder);
    for (bool remarked = false;;
         std::this_thread::sleep_for(std::chrono::milliseconds(endedAt ? 20 : 2))) {
        const auto now = Clock::now();
        if (int status = 0; !endedAt && waitpid(child, &status, WNOHANG) != 0) {
            endedAt = now;
            run.status = shellStatus(status);
        }
        if (endedAt && family.signal(0) == 0) {
            break;
        }
        if (!askedAt) {
            run.endedEarly = areDone(control.awaited, folder);
            run.timedOut = timeoutSeconds > 0 && now - start > Seconds(timeoutSeconds);
            if (stopRequested() || run.timedOut || run.endedEarly) {
                askedAt = now;
                family.signal(!stopRequested() ? SIGTERM : targetGotSignal ? 0 : stopSignal.load());
            }
        } else if (now - *askedAt > gracePeriod) {
            if (family.signal(SIGKILL); endedAt) {
                break;
            }
        } else if (now - *askedAt > gracePeriod - lastCall) {
            std::ofstream(folder / capture::lastCallFile);
        }
        if (askedAt || !endedAt || now - *endedAt < waitForStragglers) {
            continue;
        }
        if (std::ranges::none_of(capture::capturesIn(folder), isLocked)) {
            run.leftRunning = family.signal(0);
            break;
        }
        if (!std::exchange(remarked, true)) {
            control.remark("Waiting for processes that the program left running");
        }
    }
    run.stopped = stopRequested();
    run.seconds = Seconds(Clock::now() - start).count();
    return run;
}

/// Copies our standard input to the target and to a file.
void feed(const std::stop_token& stop, int target, const fs::path& copyPath) {
    std::ofstream copy(copyPath, std::ios::binary);
    std::vector<char> buffer(1 << 16);
    for (std::string_view unsent; !stop.stop_requested();) {
        pollfd ready = unsent.empty() ? pollfd{STDIN_FILENO, POLLIN} : pollfd{target, POLLOUT};
        if (poll(&ready, 1, 20) <= 0) {
            continue;
        }
        const auto moved = unsent.empty() ? read(STDIN_FILENO, buffer.data(), buffer.size())
                                          : send(target, unsent.data(), unsent.size(),
                                                 MSG_NOSIGNAL | MSG_DONTWAIT);
        if (moved < 0 && (errno == EAGAIN || errno == EINTR)) {
            continue;
        }
        if (moved <= 0) {
            break;
        }
        if (unsent.empty()) {
            copy.write(buffer.data(), moved).flush();
        }
        unsent = unsent.empty() ? std::string_view(buffer.data(), moved) : unsent.substr(moved);
    }
    close(target);
}

std::string endOf(const fs::path& log) {
    const MappedFile file(log);
    return std::string(
        file.bytes().substr(file.bytes().size() - std::min(file.bytes().size(), keptLogBytes)));
}

} // namespace

Environment environmentOf(const Command& command) {
    Environment environment = currentEnvironment();
    std::erase_if(environment, [](const auto& entry) { return isStored(entry.first); });
    overlay(environment, command.inherited);
    overlay(environment, command.environment);
    if (std::error_code ignored;
        environment.contains("PWD") && !fs::equivalent(environment["PWD"], ".", ignored)) {
        environment["PWD"] = command.directory;
    }
    return environment;
}

void enterDirectory(const Command& command) {
    if (chdir(command.directory.c_str()) != 0) {
        fail("Cannot run the program in {}: {}.", command.directory, std::strerror(errno));
    }
}

void prepareCommand(Command& command) {
    command.directory = command.directory.empty()
                            ? fs::current_path()
                            : fs::absolute(command.directory).lexically_normal();
    enterDirectory(command);
    for (const auto& [name, value] : currentEnvironment()) {
        if (isStored(name)) {
            command.inherited.push_back(name + "=" + value);
        }
    }

    const std::string& name = command.arguments.at(0);
    const auto program = name.find('/') == std::string::npos
                             ? findOnPath(name, environmentOf(command)["PATH"])
                             : fs::absolute(name);
    std::error_code ignored;
    if (!program) {
        throw Error(fmt::format("Cannot run {}: there is no such program on the PATH.{}", name,
                                fs::exists(name, ignored)
                                    ? fmt::format(" For the one in this folder, write ./{}", name)
                                    : ""),
                    Error::notFound);
    }
    if (!fs::exists(*program, ignored)) {
        throw Error(fmt::format("Cannot run {}: there is no such file.", name), Error::notFound);
    }
    if (fs::is_directory(*program, ignored)) {
        throw Error(fmt::format("Cannot run {}: it is a folder.", name), Error::cannotRun);
    }
    if (access(program->c_str(), X_OK) != 0) {
        throw Error(fmt::format("Cannot run {}: it is not executable. {}", name,
                                name.ends_with(".cu")
                                    ? "Compile it first, with nvcc -lineinfo."
                                    : "If it is a program, allow that with chmod +x."),
                    Error::cannotRun);
    }
    command.program = fs::canonical(program->parent_path()) / program->filename();
    if (fs::is_regular_file("/proc/self/fd/0", ignored)) {
        command.input = fs::canonical("/proc/self/fd/0", ignored);
    }
}

void catchStopSignals() {
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
        struct sigaction action{};
        sigaction(signal, nullptr, &action);
        if (action.sa_handler == SIG_IGN) {
            continue; // as under nohup, which the target should inherit
        }
        action.sa_sigaction = onStopSignal;
        action.sa_flags = SA_SIGINFO | SA_RESTART;
        sigaction(signal, &action, nullptr);
    }
}

bool stopRequested() {
    return stopSignal != 0;
}

ReplayedInput::ReplayedInput(const fs::path& copy) {
    struct stat status{};
    fstat(STDIN_FILENO, &status);
    throughPipe_ = !copy.empty() && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
    if (throughPipe_) {
        file_ = copy;
    }
    if (S_ISREG(status.st_mode)) {
        file_ = "/proc/self/fd/0";
        offset_ = lseek(STDIN_FILENO, 0, SEEK_CUR);
    }
}

int ReplayedInput::next() {
    if (std::exchange(first_, false)) {
        if (!throughPipe_) {
            return -1;
        }
        // A socket, so that a target that stops reading cannot end us with SIGPIPE.
        std::array<int, 2> ends{};
        if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
            fail("Cannot pass standard input on: {}.", std::strerror(errno));
        }
        feeder_ = std::jthread(feed, ends[1], file_);
        return ends[0];
    }
    feeder_ = {};
    const int file = open(file_.empty() ? "/dev/null" : file_.c_str(), O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        fail("Cannot read the program's input, {}: {}.", file_.string(), std::strerror(errno));
    }
    lseek(file, offset_, SEEK_SET);
    return file;
}

TargetRun runTarget(const Command& command, Measurement measurement,
                    const capture::FrameWriter& plan, const fs::path& folder, ReplayedInput& input,
                    const RunControl& control) {
    fs::create_directory(folder);
    writeFile(folder / capture::planFile, plan.bytes());
    ProcessSpec spec{command.program, command.arguments, environmentOf(command), input.next()};
    spec.environment[capture::folderVariable] = folder;
    spec.environment["CUDA_INJECTION64_PATH"] = collectorLibrary(cudaInUse());
    if (measurement == Measurement::Timeline) {
        spec.environment["NVTX_INJECTION64_PATH"] = collectorLibrary(cudaInUse());
    }
    if (!control.hasTerminal) {
        spec.output = folder / "log";
    }

    const pid_t child = startProcess(spec);
    if (spec.input >= 0) {
        close(spec.input);
    }
    TargetRun run = awaitTarget(child, folder, command.timeoutSeconds, control);
    if (!control.hasTerminal) {
        run.log = endOf(spec.output);
    }
    return run;
}

std::string describeEnding(const TargetRun& run, const Command& command) {
    if (run.timedOut) {
        return fmt::format("was stopped at its timeout of {} s", command.timeoutSeconds);
    }
    if (run.stopped) {
        return "was stopped on request";
    }
    if (run.status > 128 && run.status < 128 + SIGRTMIN) {
        return fmt::format("was killed by signal {} ({})", run.status - 128,
                           strsignal(run.status - 128));
    }
    return fmt::format("ended with status {}", run.status);
}

} // namespace wg
