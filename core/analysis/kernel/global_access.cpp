// Global accesses that move more sectors than their bytes need, and the sum that reconciles the
// traffic.
#include "core/analysis/rules.h"
#include "core/memory/lane_map.h"

namespace wg {
namespace {

std::string reconcile(const Figures& figures) {
    std::string text =
        fmt::format("{} B asked for, {} B moved in {}.", formatCount(figures.globalBytesAsked),
                    formatCount(figures.global.transactions * sectorBytes),
                    counted(figures.global.transactions, "sector"));
    if (figures.globalDetail.transactions == figures.global.transactions) {
        text +=
            fmt::format(" Transactions by size: {}.", describeTransactions(figures.globalDetail));
    }
    return text;
}

Finding describeTraffic(const Figures& total) {
    Finding finding{.title = fmt::format("Global traffic: {} asked for, {} moved",
                                         formatBytes(total.globalBytesAsked),
                                         formatBytes(total.global.transactions * sectorBytes)),
                    .explanation = "Memory moves in sectors of 32 bytes, and a transaction is the "
                                   "1 to 4 sectors of one cache line that "
                                   "an access needs. So transactions add up to the bytes moved, "
                                   "not to the size of the data.",
                    .arithmetic = reconcile(total),
                    .values = {{"bytes_asked", total.globalBytesAsked},
                               {"bytes_moved", total.global.transactions * sectorBytes}}};
    if (total.globalDetail.transactions == 0) {
        return finding;
    }
    Chart& chart = finding.charts.emplace_back(Chart{Chart::Bars, "Transactions by size"});
    for (int i = 0; i < 4; ++i) {
        chart.points.push_back({fmt::format("{} bytes", (i + 1) * sectorBytes),
                                static_cast<double>(total.globalDetail.lines[i])});
        finding.values.emplace_back(fmt::format("transactions_{}", (i + 1) * sectorBytes),
                                    total.globalDetail.lines[i]);
    }
    return finding;
}

} // namespace

Findings findGlobalAccess(const LaunchFacts& launch) {
    if (launch.total.global.accesses == 0) {
        return {};
    }
    Findings findings{describeTraffic(launch.total)};
    for (const auto* line : launch.heaviestLines(
             [](const LineFigures& each) { return each.figures.global.extra(); }, 5)) {
        const Traffic traffic = line->figures.global;
        if (ratio(traffic.extra(), traffic.ideal) <= 0.25) {
            continue; // a misaligned but dense warp takes 5 sectors for 4
        }
        const double perAccess = ratio(traffic.transactions, traffic.accesses),
                     ideal = ratio(traffic.ideal, traffic.accesses);
        Finding finding{
            .title = fmt::format("Uncoalesced access: {} sectors per access, ideal {}",
                                 formatNumber(perAccess), formatNumber(ideal)),
            .explanation = "The lanes of a warp use scattered addresses, so most of each 32-byte "
                           "sector that is moved goes unused.",
            .arithmetic = fmt::format(
                "{} sectors / {} accesses = {}. {}", formatCount(traffic.transactions),
                formatCount(traffic.accesses), formatNumber(perAccess), reconcile(line->figures)),
            .advice = "Let threadIdx.x run along the dimension that is contiguous in memory, store "
                      "an array "
                      "of structs as a struct of arrays, or stage the data through shared memory.",
            .code =
                launch.linkToHeaviest(*line,
                                      [&](const InstructionRow& row) {
                                          return launch.profile.traffic(row, Space::Global).extra();
                                      }),
            .charts = {{Chart::Bars,
                        "Sectors per access",
                        Chart::Plain,
                        {{"This line", perAccess, 0, true}, {"Ideal", ideal}}}},
            .values = {{"sectors_per_access", perAccess},
                       {"ideal_per_access", ideal},
                       {"extra_sectors", traffic.extra()}}};
        if (const auto* site = launch.profile.rows[finding.code->row].site(Space::Global);
            site && worstPattern(*site)) {
            finding.explanation += " " + mapLanes(*worstPattern(*site), site->kind).sentence;
        }
        launch.estimate(finding, launch.timeOfCycles(traffic.extra()) / 4,
                        "Half a cycle of a multiprocessor for each extra sector, halved because "
                        "other work may hide it.");
        findings.push_back(std::move(finding));
    }
    return findings;
}

} // namespace wg
