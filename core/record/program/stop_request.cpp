#include "core/record/program/stop_request.h"

#include <atomic>
#include <csignal>

namespace wg {
namespace {

// A signal handler can reach nothing but globals.
std::atomic<int> stopSignal = 0;
std::atomic<bool> cameFromTerminal = false;

void onStopSignal(int signal, siginfo_t* info, void* /*context*/) {
    cameFromTerminal = info->si_code == SI_KERNEL;
    stopSignal = signal;
}

} // namespace

void catchStopSignals() {
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
        struct sigaction action{};
        sigaction(signal, nullptr, &action);
        if (action.sa_handler == SIG_IGN) {
            continue; // as under nohup, which the program should inherit
        }
        action.sa_sigaction = onStopSignal;
        action.sa_flags = SA_SIGINFO | SA_RESTART;
        sigaction(signal, &action, nullptr);
    }
}

bool stopRequested() {
    return stopSignal != 0;
}

std::optional<int> stopSignalToPassOn() {
    if (!stopRequested() || cameFromTerminal) {
        return std::nullopt;
    }
    return stopSignal.load();
}

} // namespace wg
