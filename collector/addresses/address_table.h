// The device memory in which the address patch counts one launch. Its size is fixed: a warp's
// access adds one to its pattern's count, and only a pattern that finds no room is costed on the
// device.
#pragma once

#include "core/memory/access.h"

namespace wg::collector {

/// One instruction's accesses to one memory space. A generic load or an asynchronous copy has two.
struct AddressSite {
    unsigned long long key; ///< From siteKey(); 0 while the entry is free.
    AccessKind kind;
    unsigned patterns;              ///< How many slots it has taken.
    unsigned long long worstExcess; ///< Among the patterns that found no room.
    AccessTotals rest;              ///< The accesses that no pattern counts.
    AccessTotals restIfCounting; ///< The same for an atomic, by the rule of AccessOp::AtomicCount.
};

WG_PORTABLE unsigned long long siteKey(std::uint64_t pc, Space space) {
    return pc << 1 | static_cast<unsigned>(space);
}

WG_PORTABLE std::uint64_t pcOfSite(unsigned long long key) {
    return key >> 1;
}

struct StoredPattern {
    LanePattern lanes;
    unsigned site;
    unsigned slot; ///< Where its count is, or `uncounted` for a single worst case.
};

/// Two hash tables with open addressing: `sites` by key, and the slots (`hashes` and `counts`) by
/// the hash of a site's key and a warp's addresses.
struct AddressTable {
    static constexpr unsigned siteCount = 1U << 14;
    static constexpr unsigned slotCount = 1U << 16;
    static constexpr unsigned uncounted = ~0U;

    /// How many patterns one instruction keeps. Layout advice needs a tile's every row; a picture
    /// needs a few.
    static constexpr unsigned sharedPatterns = 1024;
    static constexpr unsigned globalPatterns = 32;

    struct Header {
        unsigned blockStride; ///< One block in this many is counted.
        unsigned stored;      ///< Places asked for in `patterns`, which may be more than it has.
        unsigned long long lostAccesses; ///< Of instructions for which no site was left.
        // Driver 580 gives all the nodes of a graph the callback data that was set last, so their
        // tables form a list, in which each node finds its own.
        bool isGraphNode;
        unsigned long long gridId;
        AddressTable* earlierNode;
    } header;
    AddressSite sites[siteCount];
    unsigned long long hashes[slotCount]; ///< 0 while the slot is free.
    unsigned long long counts[slotCount];
    /// Last, because only what lies before it has to be cleared.
    StoredPattern patterns[slotCount];
};

WG_PORTABLE unsigned mostPatternsIn(Space space) {
    if (space == Space::Shared) {
        return AddressTable::sharedPatterns;
    }
    return AddressTable::globalPatterns;
}

WG_PORTABLE unsigned storedPatternsIn(const AddressTable& table) {
    if (table.header.stored > AddressTable::slotCount) {
        return AddressTable::slotCount;
    }
    return table.header.stored;
}

} // namespace wg::collector
