// Which of a launch's figures are missing, uncertain, sampled or not ours.
#include "core/analysis/rules.h"

#include <set>

namespace wg {

Findings findDataQuality(const LaunchFacts& launch) {
    const auto& profile = launch.profile;
    Findings findings;
    for (const auto& [measurement, outcome] : profile.outcomes) {
        if (outcome.match != Match::Certain) {
            findings.push_back({.title = fmt::format(
                                    fmt::runtime(outcome.match == Match::Missing
                                                     ? "The {} pass has no figures for this launch"
                                                     : "The {} pass's match is uncertain"),
                                    nameOf(measurement)),
                                .explanation = outcome.note});
        } else if (!outcome.note.empty()) {
            findings.push_back(
                {.title = fmt::format("The {} pass ran under other conditions than the timeline",
                                      nameOf(measurement)),
                 .explanation = outcome.note});
        }
    }
    if (profile.blockStride > 1) {
        findings.push_back(
            {.title = fmt::format("Addresses were sampled: one block in {}", profile.blockStride),
             .explanation = "Counting every block would have passed the time budget, so whole "
                            "blocks were sampled and their "
                            "totals scaled up. Wavefronts and sectors come from the instructions "
                            "pass where it ran.",
             .advice = "For exact figures, analyze again with a larger --address-budget."});
    }
    std::set<std::string> unmodelled;
    for (const auto& row : profile.rows) {
        const auto* site = row.site(Space::Shared);
        if (profile.has(Measurement::Addresses) &&
            (site ? !site->modelled
                  : row.counts.sharedWavefronts > 0 && profile.blockStride == 1)) {
            unmodelled.emplace(row.instruction->mnemonic());
        }
    }
    if (!unmodelled.empty()) {
        findings.push_back(
            {.title = "Some shared accesses are not modelled",
             .explanation = fmt::format("The bank model does not cover {}. {}",
                                        join({unmodelled.begin(), unmodelled.end()}, ", "),
                                        profile.has(Measurement::Instructions)
                                            ? "Their wavefronts are CUPTI's figure."
                                            : "Their wavefronts need the instructions pass.")});
    }
    return findings;
}

} // namespace wg
