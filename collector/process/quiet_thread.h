// Threads of ours in the program's process.
#pragma once

#include <csignal>
#include <functional>
#include <pthread.h>
#include <thread>
#include <utility>

namespace wg::collector {

/// The system's name for them, by which the sampler of the host leaves them out.
inline constexpr const char* quietThreadName = "warpglass-own";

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
    return std::thread([work = std::move(work)] {
        pthread_setname_np(pthread_self(), quietThreadName);
        work();
    });
}

} // namespace wg::collector
