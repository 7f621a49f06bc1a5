// Decides which part of a run the timeline keeps.
#pragma once

#include "core/capture/records.h"

#include <algorithm>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

namespace wg::collector {

/// A process numbers its API calls, and the work that a call starts has the call's number. The gate
/// opens and shuts between two numbers, so a call and its work are kept or dropped together,
/// however late the work runs. Safe to call from any thread. Its memory follows the number of
/// pauses.
class Gate {
public:
    struct Pause {
        Nanoseconds start = 0, end = INT64_MAX;
        std::uint32_t firstCall = 0, endCall = UINT32_MAX;
        std::int64_t launches = 0;
    };

    Gate(const capture::Choice& choice, std::string range, Nanoseconds now)
        : choice_(choice), range_(std::move(range)), started_(choice.waitsForStart == 0) {
        update(now);
    }

    /// Otherwise nothing needs to be told or asked.
    bool canShut() const {
        return choice_.waitsForStart != 0 || !range_.empty() || choice_.from > 0 ||
               choice_.until < INT64_MAX || choice_.skip > 0 || choice_.count < UINT64_MAX;
    }

    bool isChosenRange(std::string_view name, std::string_view domain) const {
        return !range_.empty() &&
               (range_ == name || range_ == std::string(name) + '@' + std::string(domain));
    }

    void crossRange(bool enters, Nanoseconds now) {
        const std::scoped_lock lock(mutex_);
        openRanges_ += enters ? 1 : -1;
        update(now);
    }

    void setProfiling(bool started, Nanoseconds now) {
        const std::scoped_lock lock(mutex_);
        started_ = started || choice_.waitsForStart == 0;
        update(now);
    }

    void enterCall(std::uint32_t call, Nanoseconds now) {
        const std::scoped_lock lock(mutex_);
        nextCall_ = std::max(nextCall_, call);
        update(now);
        nextCall_ = std::max(nextCall_, call + 1);
    }

    /// The call has launched a kernel or a graph.
    void countLaunch(std::uint32_t call, Nanoseconds now) {
        const std::scoped_lock lock(mutex_);
        Pause* pause = pauseOf(call);
        if (pause) {
            ++pause->launches;
        }
        if (!pause || isChosen(now)) {
            ++chosenLaunches_;
        }
        update(now);
    }

    bool isOpen(Nanoseconds now) {
        const std::scoped_lock lock(mutex_);
        update(now);
        return !isPaused();
    }

    /// By its call if it has one, else by its time.
    bool admits(std::uint32_t call, Nanoseconds time) {
        const std::scoped_lock lock(mutex_);
        if (call != 0) {
            return !pauseOf(call);
        }
        const auto next = std::ranges::upper_bound(pauses_, time, {}, &Pause::end);
        return next == pauses_.end() || time < next->start;
    }

    /// Those that have ended since the last time; `atExit`, the one that lasts as well.
    std::vector<Pause> takePauses(bool atExit) {
        const std::scoped_lock lock(mutex_);
        const auto end = std::max(taken_, std::ssize(pauses_) - (isPaused() && !atExit ? 1 : 0));
        return {pauses_.begin() + std::exchange(taken_, end), pauses_.begin() + end};
    }

private:
    bool isPaused() const { return !pauses_.empty() && pauses_.back().end == INT64_MAX; }

    bool isChosen(Nanoseconds now) const {
        return started_ && (range_.empty() || openRanges_ > 0) && now >= choice_.from &&
               now < choice_.until;
    }

    Pause* pauseOf(std::uint32_t call) {
        const auto next = std::ranges::upper_bound(pauses_, call, {}, &Pause::endCall);
        return next == pauses_.end() || call < next->firstCall ? nullptr : &*next;
    }

    void update(Nanoseconds now) {
        const bool open = isChosen(now) && chosenLaunches_ >= choice_.skip &&
                          chosenLaunches_ - choice_.skip < choice_.count;
        if (open && isPaused()) {
            std::tie(pauses_.back().end, pauses_.back().endCall) = std::pair(now, nextCall_);
        } else if (!open && !isPaused()) {
            pauses_.push_back({.start = now, .firstCall = nextCall_});
        }
    }

    const capture::Choice choice_;
    const std::string range_;
    std::mutex mutex_;
    bool started_;
    int openRanges_ = 0;
    std::uint64_t chosenLaunches_ = 0;
    std::uint32_t nextCall_ = 0;
    std::vector<Pause> pauses_;
    std::ptrdiff_t taken_ = 0;
};

} // namespace wg::collector
