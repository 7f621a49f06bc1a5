// What Linux tells any thread about the others of its process, through /proc.
#pragma once

#include "collector/host/unwinder.h"
#include "core/base/vocabulary.h"

#include <string>
#include <vector>

namespace wg::collector {

struct ThreadStatus {
    std::string name;
    bool isRunning = false;           ///< Or ready to.
    std::uint64_t blockedSignals = 0; ///< Bit 0 is signal 1. Only the first 31 are told.
};

/// The numbers of the process's threads.
std::vector<std::uint32_t> listThreads();

// These two give nothing for a thread that has ended.

std::optional<ThreadStatus> statusOfThread(std::uint32_t thread);
/// It costs a twentieth of the status.
std::optional<Nanoseconds> processorTimeOf(std::uint32_t thread);

/// Copies the stack of a thread that sleeps, without waking it. False if it does not sleep, or if
/// the system does not tell where.
bool copySleepingStack(std::uint32_t thread, StackCopy& copy);

} // namespace wg::collector
