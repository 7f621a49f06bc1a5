// Sums up what the address patch counted.
#pragma once

#include "collector/address_table.h"
#include "core/memory/host_warp.h"

#include <algorithm>
#include <map>
#include <vector>

namespace wg::collector {

struct SiteSummary {
    std::uint64_t pc = 0;
    AccessKind kind;
    AccessTotals totals, totalsIfCounting;
    std::vector<LanePattern> patterns; ///< The most frequent first; the worst is always among them.
};

inline void keepBestPatterns(SiteSummary& site) {
    auto& patterns = site.patterns;
    std::ranges::sort(patterns, [](const LanePattern& a, const LanePattern& b) {
        return a.count != b.count ? a.count > b.count
                                  : std::ranges::lexicographical_compare(a.address, b.address);
    });
    const std::size_t limit = site.kind.space == Space::Shared ? AddressTable::sharedPatterns
                                                               : AddressTable::globalPatterns;
    if (patterns.size() <= limit) {
        return;
    }
    const auto worst = std::ranges::max_element(patterns, {}, [&](const LanePattern& pattern) {
        const auto cost = costOf(pattern, site.kind);
        return cost.transactions - cost.ideal;
    });
    if (worst - patterns.begin() >= static_cast<std::ptrdiff_t>(limit)) {
        patterns[limit - 1] = *worst;
    }
    patterns.resize(limit);
}

inline std::vector<SiteSummary> summarize(const AddressTable& table) {
    std::map<unsigned, SiteSummary> sites;
    for (unsigned i = 0; i < AddressTable::siteCount; ++i) {
        if (const auto& site = table.sites[i]; site.key != 0) {
            sites[i] = {site.key >> 1, site.kind, site.rest, site.restIfCounting};
        }
    }

    for (unsigned i = 0; i < std::min(table.header.stored, AddressTable::slotCount); ++i) {
        const StoredPattern& stored = table.patterns[i];
        SiteSummary& site = sites.at(stored.site);
        LanePattern& pattern = site.patterns.emplace_back(stored.lanes);
        for (int lane = 0; lane < warpLanes; ++lane) {
            if (!pattern.isActive(lane)) {
                pattern.address[lane] = 0;
            }
        }
        pattern.count = 1;
        if (stored.slot == AddressTable::uncounted) {
            continue; // its cost is in the site's rest
        }
        pattern.count = table.counts[stored.slot];
        site.totals.add(costOf(pattern, site.kind), pattern.count);
        if (site.kind.op == AccessOp::Atomic) {
            site.totalsIfCounting.add(
                costOf(pattern, {site.kind.space, AccessOp::AtomicCount, site.kind.bytes}),
                pattern.count);
        }
    }
    std::vector<SiteSummary> summaries;
    for (auto& [index, site] : sites) {
        keepBestPatterns(site);
        summaries.push_back(std::move(site));
    }
    return summaries;
}

} // namespace wg::collector
