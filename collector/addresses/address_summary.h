// Sums up, on the host, what the address patch counted in one launch.
#pragma once

#include "collector/addresses/address_table.h"

#include <vector>

namespace wg::collector {

/// One instruction's accesses to one memory space.
struct SiteSummary {
    std::uint64_t pc = 0;
    AccessKind kind;
    AccessTotals totals;
    AccessTotals totalsIfCounting;     ///< For an atomic, by the rule of AccessOp::AtomicCount.
    std::vector<LanePattern> patterns; ///< The most frequent first; the worst is always among them.
};

/// Costs each pattern once, and multiplies by its count. Of `table.patterns` it reads only those
/// that were stored.
std::vector<SiteSummary> summarize(const AddressTable& table);

} // namespace wg::collector
