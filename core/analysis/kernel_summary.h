// Each kernel's, copy's or call's time, added up from the totals of a session's series. It reads no
// event but the analysed launches, so it is immediate however long the session is.
#pragma once

#include "core/session/session.h"

namespace wg {

/// The median of several timings, and the range that holds the middle 80% of them.
struct Spread {
    double median = 0, low = 0, high = 0;
    std::size_t count = 0;
    double width() const { return high - low; }
};
Spread spreadOf(std::vector<double> values);

struct KernelSummary {
    std::string name;
    std::uint64_t launches = 0;
    Nanoseconds total = 0, shortest = 0, longest = 0;
    double share = 0;  ///< Of all kernel time.
    LaunchShape shape; ///< That took the most time.
    /// The slowest analysed launch, else the slowest. 0 in a trace that has only totals.
    LaunchId representative = 0;
    std::vector<double> runTotals; ///< One for each run, the first included.
    bool launchCountVaries = false;
};

/// By name, the most expensive first.
std::vector<KernelSummary> summarizeKernels(const Session& session);

/// The sum of the series with one name: copies by direction, calls by function, ranges by text.
struct NamedTotal {
    std::string name;
    std::uint64_t count = 0;
    Nanoseconds total = 0;
    std::int64_t bytes = 0;
};
std::vector<NamedTotal> totalsByName(const Trace& trace, std::initializer_list<EventKind> kinds);

} // namespace wg
