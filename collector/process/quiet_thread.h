// Threads of ours in the program's process.
#pragma once

#include <csignal>
#include <functional>
#include <pthread.h>
#include <thread>
#include <utility>

namespace wg::collector {

/// Starts a thread that takes none of the program's signals.
inline std::thread startQuietThread(std::function<void()> work) {
    // A new thread inherits the mask of the one that starts it.
    struct AllSignalsBlocked {
        AllSignalsBlocked() {
            sigset_t all;
            sigfillset(&all);
            pthread_sigmask(SIG_SETMASK, &all, &previous);
        }
        ~AllSignalsBlocked() { pthread_sigmask(SIG_SETMASK, &previous, nullptr); }
        sigset_t previous{};
    };
    const AllSignalsBlocked blocked;
    return std::thread(std::move(work));
}

} // namespace wg::collector
