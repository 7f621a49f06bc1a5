// Decides which part of a run the timeline keeps.
#pragma once

#include "core/capture/protocol.h"

#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace wg::collector {

/// A process numbers its API calls, and the work that a call starts has the call's number. The gate
/// opens and shuts between two numbers, so a call and its work are kept or dropped together,
/// however late the work runs. Safe to call from any thread. Its memory follows the number of
/// pauses.
class Gate {
public:
    /// A stretch in which the gate was shut.
    struct Pause {
        Nanoseconds start = 0;
        Nanoseconds end = INT64_MAX;
        std::uint32_t firstCall = 0;
        std::uint32_t endCall = UINT32_MAX; ///< One past its last.
        std::int64_t launches = 0;

        bool lasts() const { return end == INT64_MAX; }
    };

    /// `range` is "NAME", "NAME@DOMAIN" or empty.
    Gate(const capture::Choice& choice, std::string range, Nanoseconds now);

    /// If not, nothing needs to be told or asked.
    bool canShut() const {
        return choice_.waitsForStart != 0 || !range_.empty() || choice_.from > 0 ||
               choice_.until < INT64_MAX || choice_.skip > 0 || choice_.count < UINT64_MAX;
    }

    bool isChosenRange(std::string_view name, std::string_view domain) const;

    // What the gate has to be told.

    /// A chosen range begins or ends.
    void crossRange(bool enters, Nanoseconds now);
    /// The program calls cudaProfilerStart or cudaProfilerStop.
    void setProfiling(bool started, Nanoseconds now);
    void enterCall(std::uint32_t call, Nanoseconds now);
    /// The call has launched a kernel or a graph.
    void countLaunch(std::uint32_t call, Nanoseconds now);

    // What it can be asked.

    bool isOpen(Nanoseconds now);
    /// Whether an event is kept: by its call if it has one (not 0), else by its time.
    bool admits(std::uint32_t call, Nanoseconds time);
    /// Those that have ended since the last time; `atExit`, the one that lasts as well.
    std::vector<Pause> takePauses(bool atExit);

private:
    bool isPaused() const { return !pauses_.empty() && pauses_.back().lasts(); }
    /// By all of the choice but its counts of launches.
    bool isChosen(Nanoseconds now) const;
    bool isWithinCounts() const;
    Pause* pauseOf(std::uint32_t call);
    /// Starts or ends a pause, if one is due.
    void update(Nanoseconds now);

    const capture::Choice choice_;
    const std::string range_;
    std::mutex mutex_;
    bool started_;
    int openRanges_ = 0;
    std::uint64_t chosenLaunches_ = 0;
    std::uint32_t nextCall_ = 0;
    std::vector<Pause> pauses_;
    std::size_t takenPauses_ = 0;
};

} // namespace wg::collector
