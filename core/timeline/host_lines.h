// The lines of the host's code, with the GPU work and the waits that began on them. It reads the
// work and the blocking calls once, unless no call has a known origin.
#pragma once

#include "core/session/event_set.h"
#include "core/session/host_trace.h"

namespace wg {

/// What began at one place on the host.
struct HostCosts {
    std::uint64_t launches = 0;
    Nanoseconds onGpu = 0;   ///< The durations of kernels, copies and memsets.
    Nanoseconds waiting = 0; ///< In calls that block the host.

    void include(const HostCosts& other);
};

/// An event that reaches past the interval counts with its part inside.
std::map<HostOrigin, HostCosts> costsByOrigin(const Trace& trace, Interval within,
                                              const std::stop_token& stop = {});

struct HostLineTotals {
    HostFrame line;
    /// Each event counts on one line, which HostCatalogue::lineOf() names.
    HostCosts own;
    /// With all that began in the functions that the line calls.
    HostCosts withCallees;
};

/// The most GPU time of their own first. Lines of the framework and the system are there only where
/// an event has no other.
std::vector<HostLineTotals> totalsByHostLine(const Trace& trace, Interval within = allTime,
                                             const std::stop_token& stop = {});

/// "train.py:40", or the function where there is no line.
std::string placeOf(const HostFrame& frame);

/// Without its line end and indentation. Empty if the session lacks the file.
std::string_view sourceOf(const HostCatalogue& host, const HostFrame& frame);

} // namespace wg
