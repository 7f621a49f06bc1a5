#include "core/session/profile.h"

#include <algorithm>

namespace wg {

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
        rows.push_back({function.get(), &instruction});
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
    if ((space == Space::Shared ? row.counts.sharedWavefronts : row.counts.globalSectors) > 0) {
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
        return {totals.accesses, totals.transactions, totals.ideal};
    }
    const auto& counts = row.counts;
    if (space == Space::Shared) {
        return {counts.executions, counts.sharedWavefronts,
                std::min(counts.sharedIdeal, counts.sharedWavefronts)};
    }
    return {counts.executions, counts.globalSectors,
            std::min(counts.globalIdeal, counts.globalSectors)};
}

std::uint64_t totalSamples(const Stalls& stalls) {
    std::uint64_t total = 0;
    for (const auto& [reason, samples] : stalls) {
        total += samples;
    }
    return total;
}

} // namespace wg
