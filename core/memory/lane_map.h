// One access, lane by lane: what the bank map draws, and the same in words.
#pragma once

#include "core/memory/access_site.h"

#include <string>

namespace wg {

/// The lanes that want the same word or words in one wavefront, or the same sector of one cache
/// line.
struct LaneCell {
    int row = 0;             ///< The wavefront, or the cache line in the order of addresses.
    int column = 0;          ///< The first bank, or the sector within the line.
    int width = 1;           ///< In banks.
    std::uint32_t lanes = 0; ///< One bit for each.
    /// Shared: another word of this bank had to take a wavefront of its own.
    bool collides = false;
    /// Global: how many of the sector's 32 bytes are used.
    int usedBytes = 0;

    bool isBroadcast() const { return (lanes & (lanes - 1)) != 0; }
};

/// A grid with a row for each wavefront or cache line, and a column for each bank or sector.
struct LaneMap {
    AccessTotals cost;
    int rows = 0;
    std::vector<LaneCell> cells;          ///< By row, then by column.
    std::vector<std::int64_t> lineStarts; ///< Global: each row's first byte.
    std::string sentence;                 ///< How the lanes lie, and what that costs.
};

LaneMap mapLanes(const LanePattern& pattern, AccessKind kind);

/// "0-3, 8"
std::string describeLanes(std::uint32_t lanes);

/// The kept pattern that costs the most above its ideal, the most frequent among equals. Null if
/// none is kept.
const LanePattern* worstPattern(const AccessSite& site);

/// Where the 128 bytes of each wavefront went, as fractions that add up to 1.
struct SharedEfficiency {
    double useful = 0;    ///< Distinct bytes that lanes wanted.
    double conflicts = 0; ///< Wavefronts beyond the ideal: the only part that costs time.
    double broadcast = 0; ///< Lanes that share a word.
    double narrow = 0;    ///< Lanes that use part of a word.
    double idle = 0;      ///< Lanes that take no part.
};
SharedEfficiency splitEfficiency(const AccessTotals& totals);

/// "50% useful + 50% conflicts = 100%"
std::string describe(const SharedEfficiency& split);

/// "4 × 32 B + 1 × 128 B = 256 B", for global totals.
std::string describeTransactions(const AccessTotals& totals);

} // namespace wg
