#include "collector/addresses/address_summary.h"

#include "core/memory/host_warp.h"

#include <algorithm>
#include <map>
#include <utility>

namespace wg::collector {
namespace {

/// An idle lane stores nothing, so its place holds whatever an earlier launch left there.
LanePattern withIdleLanesCleared(LanePattern pattern) {
    for (int lane = 0; lane < warpLanes; ++lane) {
        if (!pattern.isActive(lane)) {
            pattern.address[lane] = 0;
        }
    }
    return pattern;
}

void addCost(SiteSummary& site, const LanePattern& pattern) {
    site.totals.add(costOf(pattern, site.kind), pattern.count);
    if (site.kind.op == AccessOp::Atomic) {
        const AccessKind counting{
            .space = site.kind.space, .op = AccessOp::AtomicCount, .bytes = site.kind.bytes};
        site.totalsIfCounting.add(costOf(pattern, counting), pattern.count);
    }
}

/// Ties go by address, so that the order does not depend on which warp came first.
bool isMoreFrequent(const LanePattern& a, const LanePattern& b) {
    if (a.count != b.count) {
        return a.count > b.count;
    }
    return std::ranges::lexicographical_compare(a.address, b.address);
}

void keepBestPatterns(SiteSummary& site) {
    auto& patterns = site.patterns;
    std::ranges::sort(patterns, isMoreFrequent);
    const std::size_t limit = mostPatternsIn(site.kind.space);
    if (patterns.size() <= limit) {
        return;
    }
    const auto excessOf = [&](const LanePattern& pattern) {
        const auto cost = costOf(pattern, site.kind);
        return cost.transactions - cost.ideal;
    };
    const auto worst = std::ranges::max_element(patterns, {}, excessOf);
    if (std::cmp_greater_equal(worst - patterns.begin(), limit)) {
        patterns[limit - 1] = *worst;
    }
    patterns.resize(limit);
}

} // namespace

std::vector<SiteSummary> summarize(const AddressTable& table) {
    std::map<unsigned, SiteSummary> sites;
    for (unsigned i = 0; i < AddressTable::siteCount; ++i) {
        const AddressSite& site = table.sites[i];
        if (site.key != 0) {
            sites[i] = {.pc = pcOfSite(site.key),
                        .kind = site.kind,
                        .totals = site.rest,
                        .totalsIfCounting = site.restIfCounting};
        }
    }

    for (unsigned i = 0; i < storedPatternsIn(table); ++i) {
        const StoredPattern& stored = table.patterns[i];
        SiteSummary& site = sites.at(stored.site);
        LanePattern pattern = withIdleLanesCleared(stored.lanes);
        if (stored.slot == AddressTable::uncounted) {
            pattern.count = 1; // its cost is in the site's rest
        } else {
            pattern.count = table.counts[stored.slot];
            addCost(site, pattern);
        }
        site.patterns.push_back(pattern);
    }

    std::vector<SiteSummary> summaries;
    for (auto& [index, site] : sites) {
        keepBestPatterns(site);
        summaries.push_back(std::move(site));
    }
    return summaries;
}

} // namespace wg::collector
