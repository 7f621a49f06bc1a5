#include "collector/process/exit_hook.h"

#include "collector/process/imports.h"
#include "collector/process/quiet_thread.h"

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <semaphore.h>
#include <unistd.h>

namespace wg::collector {
namespace {

/// The manual promises that an ending waits no longer for us.
constexpr int mostMillisecondsToSave = 2000;

// The replacement for _exit() and the signal handler force these to be global.
pid_t owner = 0; ///< A forked child inherits the hooks, but not the thread that saves.
sem_t savingWanted;
std::atomic<bool> saved = false;
std::atomic<bool> signalled = false;
/// Never destroyed, because it runs while the process exits.
const std::function<void(Ending)>* saveNow = nullptr;

/// The body of the thread that saves for those who may not.
void saveWhenWanted() {
    while (sem_wait(&savingWanted) != 0) {
    }
    (*saveNow)(signalled ? Ending::Signal : Ending::Exit);
    saved = true;
}

/// Safe in a signal handler.
void awaitSaving() {
    sem_post(&savingWanted);
    const timespec millisecond{.tv_sec = 0, .tv_nsec = 1'000'000};
    for (int waited = 0; waited < mostMillisecondsToSave && !saved; ++waited) {
        nanosleep(&millisecond, nullptr);
    }
}

/// Other threads run on while a signal waits for us, and must not end the process in its place.
void yieldToSignal() {
    while (signalled && getpid() == owner) {
        pause();
    }
}

void saveInExitHandler() {
    (*saveNow)(Ending::Exit);
    yieldToSignal();
}

[[noreturn]] void saveAndExit(int status) {
    if (getpid() == owner) {
        awaitSaving();
    }
    yieldToSignal();
    _exit(status);
}

void saveAndDie(int number) {
    if (getpid() == owner) {
        signalled = true;
        awaitSaving();
    }
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    std::signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
    raise(number);
    signalled = false; // a container's first process outlives its own signals
}

bool hasDefaultAction(int number) {
    struct sigaction action{};
    const bool isKnown = sigaction(number, nullptr, &action) == 0;
    return isKnown && action.sa_handler == SIG_DFL;
}

} // namespace

void saveAtExit(std::function<void(Ending)> save) {
    saveNow = new std::function(std::move(save));
    std::atexit(saveInExitHandler);
    owner = getpid();
    sem_init(&savingWanted, 0, 0);
    startQuietThread(saveWhenWanted).detach();
    // These two run no exit handlers.
    for (const std::string_view symbol : {"_exit", "_Exit"}) {
        redirectImport("", symbol, reinterpret_cast<void*>(saveAndExit));
        redirectImport("/libpython", symbol, reinterpret_cast<void*>(saveAndExit));
    }
}

void saveAtFatalSignals() {
    for (const int number :
         {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
        if (!hasDefaultAction(number)) {
            continue;
        }
        struct sigaction action{};
        action.sa_handler = saveAndDie;
        action.sa_flags = SA_ONSTACK;
        sigfillset(&action.sa_mask);
        sigaction(number, &action, nullptr);
    }
}

} // namespace wg::collector
