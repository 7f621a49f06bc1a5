#include "collector/timeline/gate.h"

#include <algorithm>
#include <utility>

namespace wg::collector {

Gate::Gate(const capture::Choice& choice, std::string range, Nanoseconds now)
    : choice_(choice), range_(std::move(range)), started_(choice.waitsForStart == 0) {
    update(now);
}

bool Gate::isChosenRange(std::string_view name, std::string_view domain) const {
    if (range_.empty()) {
        return false;
    }
    return range_ == name || range_ == std::string(name) + '@' + std::string(domain);
}

void Gate::crossRange(bool enters, Nanoseconds now) {
    const std::scoped_lock lock(mutex_);
    openRanges_ += enters ? 1 : -1;
    update(now);
}

void Gate::setProfiling(bool started, Nanoseconds now) {
    const std::scoped_lock lock(mutex_);
    started_ = started || choice_.waitsForStart == 0;
    update(now);
}

void Gate::enterCall(std::uint32_t call, Nanoseconds now) {
    const std::scoped_lock lock(mutex_);
    // A change that is due by now takes effect before this call, and any later one after it.
    nextCall_ = std::max(nextCall_, call);
    update(now);
    nextCall_ = std::max(nextCall_, call + 1);
}

void Gate::countLaunch(std::uint32_t call, Nanoseconds now) {
    const std::scoped_lock lock(mutex_);
    Pause* const pause = pauseOf(call);
    if (pause) {
        ++pause->launches;
    }
    if (!pause || isChosen(now)) {
        ++chosenLaunches_;
    }
    update(now);
}

bool Gate::isOpen(Nanoseconds now) {
    const std::scoped_lock lock(mutex_);
    update(now);
    return !isPaused();
}

bool Gate::admits(std::uint32_t call, Nanoseconds time) {
    const std::scoped_lock lock(mutex_);
    if (call != 0) {
        return !pauseOf(call);
    }
    const auto next = std::ranges::upper_bound(pauses_, time, {}, &Pause::end);
    return next == pauses_.end() || time < next->start;
}

std::vector<Gate::Pause> Gate::takePauses(bool atExit) {
    const std::scoped_lock lock(mutex_);
    std::vector<Pause> taken;
    for (; takenPauses_ < pauses_.size(); ++takenPauses_) {
        const Pause& pause = pauses_[takenPauses_];
        if (pause.lasts() && !atExit) {
            break;
        }
        taken.push_back(pause);
    }
    return taken;
}

bool Gate::isChosen(Nanoseconds now) const {
    const bool isInRange = range_.empty() || openRanges_ > 0;
    return started_ && isInRange && now >= choice_.from && now < choice_.until;
}

bool Gate::isWithinCounts() const {
    return chosenLaunches_ >= choice_.skip && chosenLaunches_ - choice_.skip < choice_.count;
}

Gate::Pause* Gate::pauseOf(std::uint32_t call) {
    const auto next = std::ranges::upper_bound(pauses_, call, {}, &Pause::endCall);
    if (next == pauses_.end() || call < next->firstCall) {
        return nullptr;
    }
    return &*next;
}

void Gate::update(Nanoseconds now) {
    const bool shouldBeOpen = isChosen(now) && isWithinCounts();
    if (shouldBeOpen && isPaused()) {
        pauses_.back().end = now;
        pauses_.back().endCall = nextCall_;
    } else if (!shouldBeOpen && !isPaused()) {
        pauses_.push_back({.start = now, .firstCall = nextCall_});
    }
}

} // namespace wg::collector
