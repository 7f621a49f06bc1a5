// What the addresses pass keeps about one memory instruction: exact totals, and example patterns.
#pragma once

#include "core/memory/access.h"

#include <vector>

namespace wg {

/// One instruction's accesses to one memory space, from the addresses pass.
struct AccessSite {
    AccessKind kind;
    /// False for an instruction whose cost in the hardware the bank model does not know.
    bool modelled = true;
    AccessTotals totals;
    std::vector<LanePattern> patterns; ///< The most frequent first.

    /// How many of the accesses the kept patterns stand for.
    std::uint64_t covered() const {
        std::uint64_t count = 0;
        for (const auto& pattern : patterns) {
            count += pattern.count;
        }
        return count;
    }
};

} // namespace wg
