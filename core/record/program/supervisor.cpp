#include "core/record/program/supervisor.h"

#include "core/base/process.h"
#include "core/capture/protocol.h"
#include "core/capture/reader.h"
#include "core/record/program/guardian.h"
#include "core/record/program/process_family.h"
#include "core/record/program/stop_request.h"

#include <algorithm>
#include <chrono>
#include <csignal>
#include <fstream>
#include <optional>
#include <sys/wait.h>
#include <thread>

namespace wg {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

/// The end of the grace period, in which collectors save what they can of a hung process.
constexpr Seconds lastCallPeriod{0.5};
/// How long a process that outlives the program has to end, or to start CUDA.
constexpr Seconds lingeringPeriod{2};
/// Once the program has ended each look reads all of /proc, so there are fewer of them.
constexpr std::chrono::milliseconds pauseWhileRunning{2}, pauseAfterEnd{20};

enum class State {
    Running,
    Lingering,    ///< The program has ended. What it left gets a moment.
    AwaitingCuda, ///< Some of what it left still writes captures.
    Stopping,     ///< The family has been asked to end.
    LastCall,     ///< It has not, and its collectors have been told to save.
    Killing,
    Over,
};

Seconds since(Clock::time_point moment) {
    return Clock::now() - moment;
}

class Supervisor {
public:
    Supervisor(pid_t program, const RunRequest& request, Seconds timeout)
        : program_(program), request_(request), timeout_(timeout), family_(program, request.folder),
          guardian_(family_) {}

    RunOutcome run() {
        for (State state = step(State::Running); state != State::Over; state = step(state)) {
            std::this_thread::sleep_for(endedAt_ ? pauseAfterEnd : pauseWhileRunning);
        }
        outcome_.stopped = stopRequested();
        outcome_.seconds = since(startedAt_).count();
        return outcome_;
    }

private:
    State step(State state) {
        noteEndOfProgram();
        if (endedAt_ && family_.countAlive() == 0) {
            return State::Over;
        }
        if (!askedAt_) {
            noteReasonsToEnd();
            if (stopRequested() || outcome_.timedOut || outcome_.endedEarly) {
                return askToEnd();
            }
        }
        switch (state) {
        case State::Running: return whileRunning();
        case State::Lingering: return whileLingering();
        case State::AwaitingCuda: return whileAwaitingCuda();
        case State::Stopping: return whileStopping();
        case State::LastCall: return duringLastCall();
        case State::Killing: return whileKilling();
        case State::Over: break;
        }
        return State::Over;
    }

    void noteEndOfProgram() {
        if (endedAt_) {
            return;
        }
        int status = 0;
        const pid_t ended = waitpid(program_, &status, WNOHANG);
        if (ended != 0) {
            endedAt_ = Clock::now();
            outcome_.status = shellStatus(status);
        }
    }

    void noteReasonsToEnd() {
        const auto isDone = [this](const std::string& key) {
            return fs::exists(request_.folder / (key + capture::doneExtension));
        };
        outcome_.endedEarly =
            !request_.awaited.empty() && std::ranges::all_of(request_.awaited, isDone);
        outcome_.timedOut = timeout_ > Seconds::zero() && since(startedAt_) > timeout_;
    }

    State askToEnd() {
        askedAt_ = Clock::now();
        if (!stopRequested()) {
            family_.signal(SIGTERM);
        } else if (const auto signal = stopSignalToPassOn()) {
            family_.signal(*signal);
        } else {
            // The terminal has signalled them. They must be known before they lose their parents.
            family_.countAlive();
        }
        return State::Stopping;
    }

    State whileRunning() const {
        if (endedAt_) {
            return State::Lingering;
        }
        return State::Running;
    }

    State whileLingering() {
        if (since(*endedAt_) < lingeringPeriod) {
            return State::Lingering;
        }
        if (!isCapturing()) {
            return leaveTheRest();
        }
        request_.remark("Waiting for processes that the program left running");
        return State::AwaitingCuda;
    }

    State whileAwaitingCuda() {
        if (isCapturing()) {
            return State::AwaitingCuda;
        }
        return leaveTheRest();
    }

    State whileStopping() const {
        if (since(*askedAt_) <= gracePeriod - lastCallPeriod) {
            return State::Stopping;
        }
        const std::ofstream notice(request_.folder / capture::lastCallFile);
        return State::LastCall;
    }

    State duringLastCall() const {
        if (since(*askedAt_) <= gracePeriod) {
            return State::LastCall;
        }
        return State::Killing;
    }

    /// Only the program is waited for: another process may be stuck in the driver for good.
    State whileKilling() {
        family_.signal(SIGKILL);
        if (endedAt_) {
            return State::Over;
        }
        return State::Killing;
    }

    /// A collector holds the lock of its capture for as long as its process lives.
    bool isCapturing() const {
        return std::ranges::any_of(capture::capturesIn(request_.folder), isLocked);
    }

    /// They may be meant to stay, as a server that the program has started.
    State leaveTheRest() {
        outcome_.leftRunning = family_.countAlive();
        return State::Over;
    }

    pid_t program_;
    const RunRequest& request_;
    Seconds timeout_;
    Clock::time_point startedAt_ = Clock::now();
    std::optional<Clock::time_point> askedAt_; ///< When the family was asked to end.
    std::optional<Clock::time_point> endedAt_; ///< When the program itself ended.
    ProcessFamily family_;
    Guardian guardian_;
    RunOutcome outcome_;
};

} // namespace

RunOutcome supervise(pid_t program, const RunRequest& request, double timeoutSeconds) {
    return Supervisor(program, request, Seconds(timeoutSeconds)).run();
}

} // namespace wg
