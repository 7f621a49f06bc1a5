// What the rules about copies between host and device share.
#pragma once

#include "core/analysis/rules.h"

namespace wg {

/// The driver sends a copy up to this size along with its command, so pinning gains it nothing, and
/// its fixed cost is all that it costs.
inline constexpr std::int64_t smallCopyBytes = 64 << 10;

EventSet hostCopies(const Activity& activity);

/// Some copies, added up.
struct CopyTally {
    std::uint64_t count = 0;
    double bytes = 0;
    Nanoseconds time = 0;    ///< The sum of their durations.
    Nanoseconds covered = 0; ///< The time in which any of them ran.
    double callTime = 0;     ///< That the host spent in the calls that made them.
    Interval longest;
    Interval firstToLast;

    /// In bytes a second.
    double rate() const { return ratio(bytes * 1e9, time); }
};

using CopyFilter = std::function<bool(const Event& copy, const Series& series)>;

/// Of the copies between host and device that the filter wants, or of all.
CopyTally tallyHostCopies(const Activity& activity, const CopyFilter& wanted = {});

} // namespace wg
