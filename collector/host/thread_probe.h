// Gets the stacks of a thread that is running, which only the thread itself can tell.
//
// A timer on the thread's own processor time sends it SIGURG. Since Linux 5.11, such a timer is
// served when the thread is about to return to user space. So the signal never finds it inside a
// system call, and none fails with EINTR. SIGURG is ignored by default, so a stray one cannot end
// the program, whatever it does to its handlers. Timers run on the kernel's tick: 100 to 1,000 a
// second.
#pragma once

#include "collector/host/python_runtime.h"
#include "collector/host/unwinder.h"
#include "core/base/vocabulary.h"

#include <csignal>
#include <ctime>

namespace wg::collector {

/// Since 1970. Safe in a signal handler.
Nanoseconds systemClockNow();
/// The clock of a thread's processor time.
clockid_t clockOfThread(std::uint32_t thread);

struct ThreadSnapshot {
    Nanoseconds time = 0;
    StackCopy native;
    PythonStack python;
};

/// For one thread of ours, which probes the others.
class ThreadProbe {
public:
    static constexpr int signal = SIGURG;

    /// Installs the handler. Returns why threads cannot be probed, for the user, or nothing.
    static std::string prepareProcess();
    /// False once the program has put a handler of its own there. All probes must then go.
    static bool ownsSignal();

    explicit ThreadProbe(std::uint32_t thread);
    ~ThreadProbe();
    ThreadProbe(const ThreadProbe&) = delete;
    ThreadProbe& operator=(const ThreadProbe&) = delete;

    /// False if the system has no more timers, or we have no more room.
    bool works() const { return slot_ != nullptr; }

    /// Asks for one snapshot, at the next tick that finds the thread running. `pythonThread` is its
    /// PyThreadState, or 0.
    void ask(Address pythonThread);
    /// Null if none has come since ask(). It lasts until the next ask().
    const ThreadSnapshot* take();

    struct Slot;

private:
    Slot* slot_ = nullptr;
    timer_t timer_{};
};

} // namespace wg::collector
