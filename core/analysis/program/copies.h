// What the rules about copies between host and device share.
#pragma once

#include "core/analysis/program/host_places.h"
#include "core/analysis/program/program_cure.h"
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
    double downloadedBytes = 0;

    /// In bytes a second.
    double rate() const { return ratio(bytes * 1e9, time); }
};

using CopyFilter = std::function<bool(const Event& copy, const Series& series)>;

/// Of the copies between host and device that the filter wants, or of all.
CopyTally tallyHostCopies(const Activity& activity, const CopyFilter& wanted = {});

/// The lines of the same copies, by their time.
HostPlaces placesOfCopies(const Activity& activity, const CopyFilter& wanted = {});

/// Calls `judge` for each line that makes some of the wanted copies, as each has a cure of its own.
/// Its finding gets that line.
Findings judgeEachCopySite(const Activity& activity, const CopyFilter& wanted,
                           const std::function<Findings(const CopyFilter&)>& judge);

/// From the first kernel of the whole run to the last. The first input and the last result lie
/// outside.
Interval spanOfKernels(const Activity& activity);

/// What a large copy reaches from pinned memory.
struct PinnedRate {
    double bytesPerSecond = 0;
    bool isMeasured = false; ///< In this run. Otherwise it is usual for the GPU's generation.

    static PinnedRate of(const Activity& activity);
    /// The share of a copy's time that it would take at this rate.
    double shareOf(const Event& copy) const;
    /// "at the 55 GB/s of this run's pinned copies"
    std::string describe() const;
};

/// From this size on, a copy's rate is that of the link, and no longer of its fixed cost.
inline constexpr std::int64_t largeCopyBytes = 1 << 20;

/// How to pin host memory, in the program's language.
std::string adviceOnPinning(const Trace& trace, const CopyTally& copies);

} // namespace wg
