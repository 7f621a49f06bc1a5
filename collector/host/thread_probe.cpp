#include "collector/host/thread_probe.h"

#include <cstdio>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <ucontext.h>
#include <unistd.h>

namespace wg::collector {

/// What a probe shares with the handler. It is never freed, as a signal may outlive its probe.
struct ThreadProbe::Slot {
    enum State { Free, Idle, Asked, Filling, Filled };

    std::atomic<State> state = Idle;
    std::atomic<std::uint32_t> thread = 0;
    std::atomic<Address> pythonThread = 0;
    ThreadSnapshot snapshot;
};

namespace {

using ProbeSlot = ThreadProbe::Slot;

/// Threads get one when they are first found running. A timer names its slot by the index.
std::array<std::atomic<ProbeSlot*>, 512> probeSlots;

void fillSnapshot(ProbeSlot& slot, const mcontext_t& machine) {
    ThreadSnapshot& snapshot = slot.snapshot;
    snapshot.time = systemClockNow();
    snapshot.native.instruction = machine.gregs[REG_RIP];
    snapshot.native.stackPointer = machine.gregs[REG_RSP];
    snapshot.native.framePointer = machine.gregs[REG_RBP];
    snapshot.native.copyStack();
    snapshot.python.depth = 0;
    if (const Address state = slot.pythonThread; state != 0) {
        const PythonRuntime& python = PythonRuntime::ofProcess();
        GuardedMemory memory;
        if (python.isStateOf(slot.thread, state, memory)) {
            python.readStack(state, memory, snapshot.python);
        }
    }
}

void onProbeSignal(int /*signal*/, siginfo_t* details, void* context) {
    const auto index = static_cast<std::size_t>(details->si_value.sival_int);
    if (details->si_code != SI_TIMER || index >= probeSlots.size()) {
        return;
    }
    ProbeSlot* const slot = probeSlots[index];
    auto expected = ProbeSlot::Asked;
    if (slot && slot->thread == syscall(SYS_gettid) &&
        slot->state.compare_exchange_strong(expected, ProbeSlot::Filling)) {
        fillSnapshot(*slot, static_cast<const ucontext_t*>(context)->uc_mcontext);
        slot->state = ProbeSlot::Filled;
    }
}

/// Older kernels send the signal from the tick's interrupt. gVisor, which does too, says it is 4.4.
bool servesTimersOnReturn() {
    utsname system{};
    int major = 0, minor = 0;
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): these numbers are small
    return uname(&system) == 0 && std::sscanf(system.release, "%d.%d", &major, &minor) == 2 &&
           std::pair(major, minor) >= std::pair(5, 11);
}

/// The index of a slot that is now Idle, or nothing.
std::optional<int> claimProbeSlot() {
    for (std::size_t index = 0; index < probeSlots.size(); ++index) {
        if (!probeSlots[index]) {
            probeSlots[index] = new ProbeSlot;
            return index;
        }
        auto expected = ProbeSlot::Free;
        if (probeSlots[index].load()->state.compare_exchange_strong(expected, ProbeSlot::Idle)) {
            return index;
        }
    }
    return std::nullopt;
}

} // namespace

Nanoseconds systemClockNow() {
    timespec time{};
    clock_gettime(CLOCK_REALTIME, &time);
    return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

clockid_t clockOfThread(std::uint32_t thread) {
    // As pthread_getcpuclockid() makes it: the low bits say "one thread" and "exact".
    constexpr std::uint32_t exactAndOfThread = 6;
    return static_cast<clockid_t>(~thread << 3 | exactAndOfThread);
}

std::string ThreadProbe::prepareProcess() {
    constexpr const char* lack = "The samples of running threads have no native frames, because ";
    if (!servesTimersOnReturn()) {
        return std::string(lack) + "before Linux 5.11 taking them could interrupt system calls.";
    }
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler == SIG_DFL) {
        action.sa_sigaction = onProbeSignal;
        action.sa_flags = SA_SIGINFO | SA_RESTART;
        sigfillset(&action.sa_mask);
        sigaction(signal, &action, nullptr);
    }
    if (!ownsSignal()) {
        return std::string(lack) + "the program uses SIGURG itself.";
    }
    return "";
}

bool ThreadProbe::ownsSignal() {
    struct sigaction action{};
    return sigaction(signal, nullptr, &action) == 0 && action.sa_sigaction == onProbeSignal;
}

ThreadProbe::ThreadProbe(std::uint32_t thread) {
    const auto index = claimProbeSlot();
    if (!index) {
        return;
    }
    Slot* const slot = probeSlots[*index];
    slot->thread = thread;
    sigevent event{};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = signal;
    event.sigev_value.sival_int = *index;
    event._sigev_un._tid = static_cast<pid_t>(thread);
    if (timer_create(clockOfThread(thread), &event, &timer_) == 0) {
        slot_ = slot;
    } else {
        slot->state = Slot::Free;
    }
}

ThreadProbe::~ThreadProbe() {
    if (!slot_) {
        return;
    }
    timer_delete(timer_);
    // One that the handler is filling is left to it for good.
    auto state = slot_->state.load();
    if (state != Slot::Filling) {
        slot_->state.compare_exchange_strong(state, Slot::Free);
    }
}

void ThreadProbe::ask(Address pythonThread) {
    slot_->pythonThread = pythonThread;
    auto expected = Slot::Idle;
    if (slot_->state.compare_exchange_strong(expected, Slot::Asked)) {
        // Far enough ahead that it has not passed when it is set, which would send it at once.
        constexpr long soon = 50'000;
        const itimerspec once{.it_interval = {}, .it_value = {.tv_sec = 0, .tv_nsec = soon}};
        timer_settime(timer_, 0, &once, nullptr);
    }
}

const ThreadSnapshot* ThreadProbe::take() {
    auto expected = Slot::Filled;
    if (!slot_->state.compare_exchange_strong(expected, Slot::Idle)) {
        return nullptr;
    }
    return &slot_->snapshot;
}

} // namespace wg::collector
