// Follows all threads of the process, and writes a record whenever one is found in a new place.
//
// A thread that sleeps is read from outside, and costs one system call a round for as long as it
// sleeps on. One that runs is asked through a ThreadProbe. Until that answers, or where there can
// be none, its Python frames are read from outside too.
#pragma once

#include "collector/host/stack_table.h"
#include "collector/host/thread_probe.h"
#include "collector/host/thread_status.h"
#include "core/capture/frames.h"

#include <memory>

namespace wg::collector {

/// For one thread at a time.
class ThreadWatch {
public:
    explicit ThreadWatch(capture::FrameWriter& frames);

    /// Looks at each known thread once.
    void lookAtAll();
    /// Finds those that have started.
    void findThreads();
    /// Whether the program's threads have all ended, so that only ours keep the process alive.
    bool isDeserted() const;
    /// A name from the program, which then counts instead of the system's.
    void name(std::uint32_t thread, const std::string& name);
    /// Deletes the timers. They are made again when they are needed.
    void dropProbes();

private:
    using Activity = capture::ThreadState::Activity;

    struct Watched {
        std::uint32_t number = 0;
        Address pythonThread = 0;
        std::string name;
        bool hasGivenName = false;
        bool isOurs = false;
        std::unique_ptr<ThreadProbe> probe;

        Activity activity = Activity::Ended;
        capture::StackId stack = 0;
        Nanoseconds seenAt = 0; ///< When that was last known to hold.
        /// While its processor time stays this, it sleeps on.
        std::optional<Nanoseconds> asleepAt;
    };

    /// Returns false if the thread has ended.
    bool lookAt(Watched& thread, Nanoseconds now);
    void lookAtSleeping(Watched& thread, Nanoseconds processorTime, Nanoseconds now);
    void lookAtRunning(Watched& thread, bool takesSignal, Nanoseconds now);
    void takeSnapshot(Watched& thread);
    capture::StackId pythonStackOf(const Watched& thread);
    capture::StackId withNative(capture::StackId python, const StackCopy& copy);
    void report(Watched& thread, Activity activity, capture::StackId stack, Nanoseconds time);
    void rename(Watched& thread, const std::string& name);
    void note(const std::string& text);

    capture::FrameWriter& frames_;
    const PythonRuntime& python_ = PythonRuntime::ofProcess();
    StackTable stacks_;
    Unwinder unwinder_;
    bool canProbe_ = false;
    bool hasExactClocks_ = false;
    std::map<std::uint32_t, Watched> threads_;
    std::unique_ptr<ThreadSnapshot> scratch_ = std::make_unique<ThreadSnapshot>();
};

} // namespace wg::collector
