// How often the collector may delay a copy.
#pragma once

#include "core/base/vocabulary.h"

#include <algorithm>
#include <atomic>

namespace wg::collector {

/// Allows one wait a millisecond, and saves up to 100 that were not used. Safe to call from any
/// thread.
class WaitAllowance {
public:
    bool isLeft(Nanoseconds now) const {
        return spentUntil_ + interval <= now + mostSaved * interval;
    }
    void spend(Nanoseconds now) { spentUntil_ = std::max(spentUntil_.load(), now) + interval; }

private:
    // A wait delays a copy by about 4 us, so these hold the cost under half a percent.
    static constexpr Nanoseconds interval = 1'000'000;
    static constexpr Nanoseconds mostSaved = 100;

    /// Each wait moves it one interval on, from now at the earliest.
    std::atomic<Nanoseconds> spentUntil_ = 0;
};

} // namespace wg::collector
