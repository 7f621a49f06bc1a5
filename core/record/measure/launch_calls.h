// Which thread made each launch call of a recording, in the terms by which the collector recognises
// a launch in another run (core/capture/protocol.h).
#pragma once

#include "core/session/trace.h"

#include <map>

namespace wg {

/// Making it reads all launches and calls once, and takes four bytes for each launch call.
class LaunchCalls {
public:
    explicit LaunchCalls(const Trace& trace);

    struct Caller {
        std::uint32_t thread = 0;      ///< Its place in the order of the threads' first launches.
        std::uint32_t graphLaunch = 0; ///< Which of its graph launches, from 1; 0 for a plain one.
    };
    /// Both are 0 if the call's record was lost.
    Caller callerOf(const Event& launch) const;

    /// How many calls of the process launched a kernel or a graph before this correlation.
    std::uint64_t countBefore(std::uint32_t process, std::uint32_t correlation) const;

    /// Whether two threads of the process were ever in launch calls at once. Threads that take
    /// turns, as PyTorch's do for the backward pass, launch in the same order every time.
    bool threadsRace(std::uint32_t process) const { return processes_[process].threadsRace; }

private:
    using Correlations = std::vector<std::uint32_t>; ///< In order, each once.

    struct OfProcess {
        Correlations launchCalls;
        bool threadsRace = false;
    };
    struct OfThread {
        std::uint32_t firstLaunchCall = UINT32_MAX;
        std::uint32_t number = 0;
        Correlations graphLaunches;
    };

    void findCorrelations();
    void findThreads();
    void numberThreads();

    const Trace& trace_;
    std::vector<OfProcess> processes_;
    std::map<std::uint32_t, OfThread> threads_; ///< By track.
};

} // namespace wg
