// Bank conflicts, line by line.
#include "core/analysis/layout_advice.h"
#include "core/analysis/rules.h"
#include "core/memory/lane_map.h"

namespace wg {

namespace {

/// What to write for the array that a site accesses, if some layout helps it. Each array is
/// searched once.
class Cures {
public:
    explicit Cures(const LaunchFacts& launch)
        : launch_(launch), arrays_(sharedArraysOf(launch.profile)) {}

    std::string of(const AccessSite* site) {
        const auto array = std::ranges::find_if(arrays_, [&](const SharedArray& each) {
            return std::ranges::count(each.sites, site) > 0;
        });
        if (array == arrays_.end()) {
            return "";
        }
        const auto [cure, isNew] = known_.try_emplace(&*array);
        if (const auto best = isNew ? chooseLayout(launch_, *array) : std::nullopt) {
            cure->second = describeChange(*array, best->layout);
        }
        return cure->second;
    }

private:
    const LaunchFacts& launch_;
    std::vector<SharedArray> arrays_;
    std::map<const SharedArray*, std::string> known_;
};

} // namespace

Findings findSharedAccess(const LaunchFacts& launch) {
    Findings findings;
    Cures cures(launch);
    for (const auto* line : launch.heaviestLines(
             [](const LineFigures& each) { return each.figures.shared.extra(); }, 5)) {
        const Traffic traffic = line->figures.shared;
        if (ratio(traffic.extra(), traffic.ideal) < 0.1) {
            continue;
        }
        const double perAccess = ratio(traffic.transactions, traffic.accesses),
                     ideal = ratio(traffic.ideal, traffic.accesses);
        Finding finding{
            .title = fmt::format("Bank conflicts: {} transactions per access, ideal {}",
                                 formatNumber(perAccess), formatNumber(ideal)),
            .explanation = "Lanes of one warp want different words from the same bank of shared "
                           "memory, which serves them one wavefront (transaction) after another.",
            .arithmetic =
                fmt::format("{} wavefronts / {} accesses = {}, of which {} are extra.",
                            formatCount(traffic.transactions), formatCount(traffic.accesses),
                            formatNumber(perAccess), formatCount(traffic.extra())),
            .advice =
                "Make neighbouring lanes use neighbouring words, or pad or swizzle the array. "
                "The Shared layout stage searches for a layout that does it.",
            .code =
                launch.linkToHeaviest(*line,
                                      [&](const InstructionRow& row) {
                                          return launch.profile.traffic(row, Space::Shared).extra();
                                      }),
            .charts = {{Chart::Bars,
                        "Transactions per access",
                        Chart::Plain,
                        {{"This line", perAccess, 0, true}, {"Ideal", ideal}}}},
            .values = {{"transactions_per_access", perAccess},
                       {"ideal_per_access", ideal},
                       {"extra_wavefronts", traffic.extra()}}};
        const auto* site = launch.profile.rows[finding.code->row].site(Space::Shared);
        if (const auto cure = cures.of(site); !cure.empty()) {
            finding.advice = cure + " The Shared layout stage has the prediction behind this.";
        }
        if (site && site->modelled && worstPattern(*site)) {
            finding.explanation += " " + mapLanes(*worstPattern(*site), site->kind).sentence;
        }
        if (line->figures.sharedFromCupti) {
            finding.arithmetic += " These are CUPTI's figures, which can be off by a factor of 2 "
                                  "for loads of 8 or 16 bytes.";
        } else {
            finding.arithmetic += fmt::format(
                " Efficiency: {}.", describe(splitEfficiency(line->figures.sharedDetail)));
        }
        launch.estimate(finding, launch.timeOfCycles(traffic.extra()) / 2,
                        "One cycle of a multiprocessor for each extra wavefront, halved because "
                        "other work may hide it.");
        findings.push_back(std::move(finding));
    }
    return findings;
}

} // namespace wg
