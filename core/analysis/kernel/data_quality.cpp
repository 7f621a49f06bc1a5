// Which of a launch's figures are missing, uncertain, sampled or not ours.
#include "core/analysis/rules.h"

#include <set>

namespace wg {
namespace {

/// Nothing for a measurement that went as planned.
std::optional<Finding> describeOutcome(Measurement measurement, const MeasurementOutcome& outcome) {
    const auto name = nameOf(measurement);
    Finding finding{.explanation = outcome.note};
    if (outcome.match == Match::Missing) {
        finding.title = fmt::format("The {} pass has no figures for this launch", name);
    } else if (outcome.match == Match::Uncertain) {
        finding.title = fmt::format("The {} pass's match is uncertain", name);
    } else if (!outcome.note.empty()) {
        finding.title =
            fmt::format("The {} pass ran under other conditions than the timeline", name);
    } else {
        return std::nullopt;
    }
    return finding;
}

Finding describeSampling(const LaunchProfile& profile) {
    return {.title = fmt::format("Addresses were sampled: one block in {}", profile.blockStride),
            .explanation = "Counting every block would have passed the time budget, so whole "
                           "blocks were sampled and their totals scaled up. Wavefronts and sectors "
                           "come from the instructions pass where it ran.",
            .advice = "For exact figures, analyze again with a larger --address-budget."};
}

bool isUnmodelled(const LaunchProfile& profile, const InstructionRow& row) {
    if (const auto* site = row.site(Space::Shared)) {
        return !site->modelled;
    }
    // CUPTI saw wavefronts that the addresses pass did not, although it watched every block.
    return row.counts.sharedWavefronts > 0 && profile.blockStride == 1;
}

std::optional<Finding> findUnmodelled(const LaunchProfile& profile) {
    if (!profile.has(Measurement::Addresses)) {
        return std::nullopt;
    }
    std::set<std::string> mnemonics;
    for (const auto& row : profile.rows) {
        if (isUnmodelled(profile, row)) {
            mnemonics.emplace(row.instruction->mnemonic());
        }
    }
    if (mnemonics.empty()) {
        return std::nullopt;
    }
    Finding finding{.title = "Some shared accesses are not modelled",
                    .explanation = fmt::format("The bank model does not cover {}.",
                                               join({mnemonics.begin(), mnemonics.end()}, ", "))};
    if (profile.has(Measurement::Instructions)) {
        finding.explanation += " Their wavefronts are CUPTI's figure.";
    } else {
        finding.explanation += " Their wavefronts need the instructions pass.";
    }
    return finding;
}

} // namespace

Findings findDataQuality(const LaunchFacts& launch) {
    const auto& profile = launch.profile;
    Findings findings;
    for (const auto& [measurement, outcome] : profile.outcomes) {
        if (const auto finding = describeOutcome(measurement, outcome)) {
            findings.push_back(*finding);
        }
    }
    if (profile.blockStride > 1) {
        findings.push_back(describeSampling(profile));
    }
    if (const auto finding = findUnmodelled(profile)) {
        findings.push_back(*finding);
    }
    return findings;
}

} // namespace wg
