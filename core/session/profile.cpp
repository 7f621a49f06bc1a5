#include "core/session/profile.h"

#include <algorithm>

namespace wg {
namespace {

/// What the instructions pass counted for one memory space.
Traffic countedTraffic(const InstructionCounts& counts, Space space) {
    if (space == Space::Shared) {
        return {.accesses = counts.executions,
                .transactions = counts.sharedWavefronts,
                .ideal = std::min(counts.sharedIdeal, counts.sharedWavefronts)};
    }
    return {.accesses = counts.executions,
            .transactions = counts.globalSectors,
            .ideal = std::min(counts.globalIdeal, counts.globalSectors)};
}

} // namespace

const AccessSite* InstructionRow::site(Space space) const {
    const auto found = std::ranges::find_if(
        sites, [&](const AccessSite& site) { return site.kind.space == space; });
    return found == sites.end() ? nullptr : &*found;
}

bool LaunchProfile::has(Measurement measurement) const {
    const auto found = outcomes.find(measurement);
    return found != outcomes.end() && found->second.match != Match::Missing;
}

std::size_t LaunchProfile::addFunction(std::shared_ptr<const Function> function) {
    const auto first = rows.size();
    for (const auto& instruction : function->instructions) {
        rows.push_back({.function = function.get(), .instruction = &instruction});
    }
    functions.push_back(std::move(function));
    return first;
}

std::optional<Measurement> LaunchProfile::trafficSource(const InstructionRow& row,
                                                        Space space) const {
    const auto* site = row.site(space);
    const bool modelled = site && site->modelled;
    if (modelled && (blockStride == 1 || !has(Measurement::Instructions))) {
        return Measurement::Addresses;
    }
    if (countedTraffic(row.counts, space).transactions > 0) {
        return Measurement::Instructions;
    }
    return std::nullopt;
}

Traffic LaunchProfile::traffic(const InstructionRow& row, Space space) const {
    const auto source = trafficSource(row, space);
    if (!source) {
        return {};
    }
    if (source == Measurement::Addresses) {
        const auto& totals = row.site(space)->totals;
        return {.accesses = totals.accesses,
                .transactions = totals.transactions,
                .ideal = totals.ideal};
    }
    return countedTraffic(row.counts, space);
}

std::uint64_t totalSamples(const Stalls& stalls) {
    std::uint64_t total = 0;
    for (const auto& [reason, samples] : stalls) {
        total += samples;
    }
    return total;
}

} // namespace wg
