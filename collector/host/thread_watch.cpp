#include "collector/host/thread_watch.h"

#include "collector/process/quiet_thread.h"

#include <algorithm>
#include <ranges>
#include <sys/syscall.h>
#include <unistd.h>

namespace wg::collector {
namespace {

/// A probe answers within the slowest kernel's tick, unless its thread is in a long system call or
/// has no processor.
constexpr Nanoseconds patienceWithProbe = 12'000'000;

HostOutput outputInto(capture::FrameWriter& frames) {
    return [&frames](HostRecord record, const std::string& name) {
        const auto add = [&](auto& each) {
            if constexpr (requires { each.name; }) {
                each.name = frames.text(name);
            }
            frames.add(each);
        };
        std::visit(add, record);
    };
}

/// Under gVisor they move only every 10 ms.
bool doThreadClocksMoveAtOnce() {
    const auto self = static_cast<std::uint32_t>(syscall(SYS_gettid));
    const auto first = processorTimeOf(self);
    const auto second = processorTimeOf(self);
    return first != second && second != processorTimeOf(self);
}

} // namespace

ThreadWatch::ThreadWatch(capture::FrameWriter& frames)
    : frames_(frames), stacks_(outputInto(frames), [](std::string_view) { return false; }),
      hasExactClocks_(doThreadClocksMoveAtOnce()) {
    const std::string whyNoProbes = ThreadProbe::prepareProcess();
    canProbe_ = whyNoProbes.empty();
    note(whyNoProbes);
}

void ThreadWatch::note(const std::string& text) {
    if (!text.empty()) {
        frames_.add(capture::HostNote{frames_.text(text)});
    }
}

void ThreadWatch::findThreads() {
    for (const std::uint32_t number : listThreads()) {
        threads_[number].number = number;
    }
    if (!python_.isReadable()) {
        return;
    }
    const auto states = python_.threads();
    for (auto& [number, thread] : threads_) {
        const auto state = states.find(number);
        const Address found = state == states.end() ? 0 : state->second;
        if (found != thread.pythonThread) {
            thread.pythonThread = found;
            thread.asleepAt.reset();
        }
    }
}

bool ThreadWatch::isDeserted() const {
    return !threads_.empty() &&
           std::ranges::all_of(threads_ | std::views::values, &Watched::isOurs);
}

void ThreadWatch::name(std::uint32_t number, const std::string& name) {
    Watched& thread = threads_[number];
    thread.number = number;
    thread.hasGivenName = true;
    rename(thread, name);
}

void ThreadWatch::rename(Watched& thread, const std::string& name) {
    if (name != thread.name) {
        thread.name = name;
        frames_.add(capture::SampledThread{.thread = thread.number, .name = frames_.text(name)});
    }
}

void ThreadWatch::dropProbes() {
    for (auto& [number, thread] : threads_) {
        thread.probe.reset();
    }
}

void ThreadWatch::lookAtAll() {
    if (canProbe_ && !ThreadProbe::ownsSignal()) {
        dropProbes();
        const std::string whyNoProbes = ThreadProbe::prepareProcess();
        canProbe_ = whyNoProbes.empty();
        note(whyNoProbes);
    }
    for (auto entry = threads_.begin(); entry != threads_.end();) {
        Watched& thread = entry->second;
        const Nanoseconds now = systemClockNow();
        if (lookAt(thread, now)) {
            ++entry;
        } else {
            report(thread, Activity::Ended, 0, now);
            entry = threads_.erase(entry);
        }
    }
}

bool ThreadWatch::lookAt(Watched& thread, Nanoseconds now) {
    takeSnapshot(thread);
    const auto processorTime = processorTimeOf(thread.number);
    if (processorTime && (thread.isOurs || processorTime == thread.asleepAt)) {
        thread.seenAt = now;
        return true;
    }
    const auto status = statusOfThread(thread.number);
    if (!status) {
        return false;
    }
    thread.asleepAt.reset();
    thread.isOurs = status->name == quietThreadName;
    if (thread.isOurs) {
        thread.probe.reset();
        report(thread, Activity::Ended, 0, now);
        return true;
    }
    if (!thread.hasGivenName) {
        rename(thread, status->name);
    }
    // A thread that blocks the signal may be waiting for all signals, and must not get ours.
    const bool takesSignal = (status->blockedSignals >> (ThreadProbe::signal - 1) & 1) == 0;
    if (!takesSignal) {
        thread.probe.reset();
    }
    if (status->isRunning) {
        lookAtRunning(thread, takesSignal, now);
    } else {
        lookAtSleeping(thread, processorTime.value_or(0), now);
    }
    return true;
}

void ThreadWatch::takeSnapshot(Watched& thread) {
    const bool isProbed = thread.probe && thread.probe->works();
    const ThreadSnapshot* const snapshot = isProbed ? thread.probe->take() : nullptr;
    if (!snapshot) {
        return;
    }
    GuardedMemory memory;
    const capture::StackId python = stacks_.ofPython(python_, snapshot->python, memory);
    // The interpreter's frames can be half made when the signal comes.
    if (python != 0 || thread.pythonThread == 0 || pythonStackOf(thread) == 0) {
        report(thread, Activity::Running, withNative(python, snapshot->native), snapshot->time);
    }
}

void ThreadWatch::lookAtSleeping(Watched& thread, Nanoseconds processorTime, Nanoseconds now) {
    const bool hasNative = copySleepingStack(thread.number, scratch_->native);
    capture::StackId stack = pythonStackOf(thread);
    const bool hasSleptOn = processorTimeOf(thread.number).value_or(0) == processorTime;
    if (hasNative && hasSleptOn) {
        stack = withNative(stack, scratch_->native);
    }
    if (hasSleptOn && hasExactClocks_) {
        thread.asleepAt = processorTime;
    }
    if (hasSleptOn || stack != 0) {
        report(thread, Activity::Sleeping, stack, now);
    }
}

void ThreadWatch::lookAtRunning(Watched& thread, bool takesSignal, Nanoseconds now) {
    if (canProbe_ && takesSignal && !thread.probe) {
        thread.probe = std::make_unique<ThreadProbe>(thread.number);
    }
    const bool isProbed = thread.probe && thread.probe->works();
    if (isProbed) {
        thread.probe->ask(thread.pythonThread);
    }
    const bool wasRunning = thread.activity == Activity::Running;
    if (wasRunning && isProbed && now - thread.seenAt < patienceWithProbe) {
        return;
    }
    const capture::StackId python = pythonStackOf(thread);
    if (python != 0 || !wasRunning) {
        report(thread, Activity::Running, python, now);
    }
}

capture::StackId ThreadWatch::pythonStackOf(const Watched& thread) {
    GuardedMemory memory;
    if (thread.pythonThread == 0 ||
        !python_.isStateOf(thread.number, thread.pythonThread, memory)) {
        return 0;
    }
    python_.readStack(thread.pythonThread, memory, scratch_->python);
    return stacks_.ofPython(python_, scratch_->python, memory);
}

capture::StackId ThreadWatch::withNative(capture::StackId python, const StackCopy& copy) {
    const auto frames = unwinder_.stackIn(copy, python == 0 ? 0 : python_.machineCode());
    return stacks_.ofNative(unwinder_.code(), frames, python);
}

void ThreadWatch::report(Watched& thread, Activity activity, capture::StackId stack,
                         Nanoseconds time) {
    time = std::max(time, thread.seenAt);
    if (activity == Activity::Running || activity != thread.activity || stack != thread.stack) {
        frames_.add(capture::ThreadState{
            .since = time, .thread = thread.number, .activity = activity, .stack = stack});
    }
    thread.activity = activity;
    thread.stack = stack;
    thread.seenAt = time;
}

} // namespace wg::collector
