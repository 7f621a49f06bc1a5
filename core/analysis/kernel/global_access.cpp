// Global accesses that move more sectors than their bytes need, and the sum that reconciles the
// traffic.
#include "core/analysis/authorship.h"
#include "core/analysis/causes/unit_demand.h"
#include "core/analysis/causes/value_origins.h"
#include "core/analysis/memory_tables.h"
#include "core/analysis/rules.h"
#include "core/memory/lane_map.h"

namespace wg {
namespace {

constexpr std::size_t mostGlobalLines = 5;

/// The bytes asked for beside the bytes moved, and by size where the addresses pass saw them all.
std::string reconcile(const Figures& figures) {
    std::string text = fmt::format("Lanes asked for {} B, and {} B moved in {}.",
                                   formatCount(figures.globalBytesAsked),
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
                    .explanation =
                        "Memory moves in sectors of 32 bytes, and a transaction is the 1 to 4 "
                        "sectors of one cache line that an access needs. So transactions add up to "
                        "the bytes moved, not to the size of the data.",
                    .arithmetic = reconcile(total),
                    .values = {{"bytes_asked", total.globalBytesAsked},
                               {"bytes_moved", total.global.transactions * sectorBytes}}};
    if (total.globalDetail.transactions == 0) {
        return finding;
    }
    Chart chart{.kind = Chart::Bars, .title = "Transactions by size"};
    for (int sectors = 1; sectors <= sectorsPerLine; ++sectors) {
        const int bytes = sectors * sectorBytes;
        const auto count = static_cast<double>(total.globalDetail.lines[sectors - 1]);
        chart.points.push_back({.label = fmt::format("{} bytes", bytes), .y = count});
        finding.values.emplace_back(fmt::format("transactions_{}", bytes), count);
    }
    finding.charts.push_back(std::move(chart));
    return finding;
}

/// Whether a thread's accesses in this basic block, with the same base, fill the gap between lanes.
bool isPartOfVector(const KernelCode& code, std::size_t index) {
    constexpr double vectorBytes = 16;
    const auto& own = code.operands(index).memory;
    const Traffic traffic = code.profile().traffic(code.row(index), Space::Global);
    if (own.size() != 1) {
        return false;
    }
    const double stride = own.front().bytes * ratio(traffic.transactions, traffic.ideal);
    const auto isNeighbour = [&](std::size_t other) {
        const auto& memory = code.operands(other).memory;
        return code.instruction(other).opcode() == code.instruction(index).opcode() &&
               memory.size() == 1 && memory.front().base == own.front().base &&
               std::abs(memory.front().offset - own.front().offset) == own.front().bytes;
    };
    return stride <= vectorBytes && std::ranges::any_of(code.blockOf(index), isNeighbour);
}

/// Atomics that are scattered on purpose are another rule's.
Cure cureOfScattering(const LaunchFacts& launch) {
    Cure cure{.assumption = "each warp's access is dense", .disarming = Disarming::SwitchedOff};
    for (std::size_t index = 0; index < launch.profile.rows.size(); ++index) {
        const InstructionRow& row = launch.profile.rows[index];
        const Traffic traffic = launch.profile.traffic(row, Space::Global);
        if (isUncoalesced(traffic) && directionOf(row, Space::Global) != Direction::Atomic) {
            const double extra = ratio(traffic.extra(), wavefrontsOfGlobal(traffic));
            // A dense load has as far to go, so only the time in L1's queue is certain to shrink.
            cure.reliefs.push_back({.row = index, .transactions = extra, .waiting = extra / 2});
        }
    }
    return cure;
}

/// Whether the access is inlined from CUB's BlockLoad or BlockStore.
bool isOfCubBlockTransfer(const InstructionRow& row) {
    return std::ranges::any_of(row.function->callChain(*row.instruction),
                               [](const Location* place) {
                                   return place->file.ends_with("cub/block/block_load.cuh") ||
                                          place->file.ends_with("cub/block/block_store.cuh");
                               });
}

Finding describeUncoalesced(const LaunchFacts& launch, const LineFigures& line) {
    const Traffic traffic = line.figures.global;
    const double perAccess = ratio(traffic.transactions, traffic.accesses);
    const double ideal = ratio(traffic.ideal, traffic.accesses);
    const auto extraSectors = [&](const InstructionRow& row) {
        return launch.profile.traffic(row, Space::Global).extra();
    };
    Finding finding{
        .title = fmt::format("Uncoalesced access: {} sectors per access, ideal {}",
                             formatNumber(perAccess), formatNumber(ideal)),
        .explanation = "The lanes of a warp use scattered addresses, so most of each 32-byte "
                       "sector that is moved goes unused.",
        .arithmetic = fmt::format("{} / {} = {}. {}", counted(traffic.transactions, "sector"),
                                  counted(traffic.accesses, "access", "accesses"),
                                  formatNumber(perAccess), reconcile(line.figures)),
        .advice =
            "Let threadIdx.x run along the dimension that is contiguous in memory, store an array "
            "of structs as a struct of arrays, or stage the data through shared memory.",
        .code = launch.linkToHeaviest(line, extraSectors),
        .charts = {{.kind = Chart::Bars,
                    .title = "Sectors per access",
                    .points = {{.label = "This line",
                                .y = perAccess,
                                .marked = true,
                                .meaning = ChartPoint::Waste},
                               {.label = "Ideal", .y = ideal, .meaning = ChartPoint::Useful}}}},
        .values = {{"sectors_per_access", perAccess},
                   {"ideal_per_access", ideal},
                   {"extra_sectors", traffic.extra()}}};
    const auto* site = launch.profile.rows[finding.code->row].site(Space::Global);
    if (site && !site->patterns.empty()) {
        finding.explanation += " " + mapLanes(*worstPattern(*site), site->kind).sentence;
    }
    if (isPartOfVector(launch.code, finding.code->row)) {
        finding.advice =
            "Each thread takes several neighbouring elements, one at a time. Move them "
            "as one aligned vector, such as a float4, or keep each member in an array "
            "of its own.";
    }
    if (isOfCubBlockTransfer(launch.profile.rows[finding.code->row])) {
        finding.advice = "Give cub::BlockLoad and cub::BlockStore the algorithms "
                         "BLOCK_LOAD_WARP_TRANSPOSE and BLOCK_STORE_WARP_TRANSPOSE, with their "
                         "TempStorage in shared memory. Each thread keeps the same items.";
    } else if (originsOfAddress(launch.code, finding.code->row).hasLoadedData) {
        finding.advice = "This address comes from loaded data. Let a warp's lanes share one run of "
                         "it, such as a row, or sort the indices. Keep a small table in shared "
                         "memory.";
    } else if (languageOf(launch) == Language::Triton) {
        finding.advice =
            "Let the last axis of the block run along the dimension that is contiguous "
            "in memory, or make the tensor contiguous first.";
    }
    return finding;
}

} // namespace

Findings findGlobalAccess(const LaunchFacts& launch) {
    if (launch.total.global.accesses == 0) {
        return {};
    }
    const auto extraSectors = [](const LineFigures& line) { return line.figures.global.extra(); };
    Findings findings{describeTraffic(launch.total)};
    if (const std::string uncounted = describeUncountedTraffic(launch); !uncounted.empty()) {
        findings.front().explanation += " " + uncounted;
    }
    Findings scattered;
    for (const auto* line : launch.heaviestLines(extraSectors, mostGlobalLines)) {
        if (isUncoalesced(line->figures.global)) {
            scattered.push_back(describeUncoalesced(launch, *line));
        }
    }
    if (Cure cure = cureOfScattering(launch); !scattered.empty() && !cure.reliefs.empty()) {
        giveCureToFirst(scattered, std::move(cure));
    }
    std::ranges::move(scattered, std::back_inserter(findings));
    return findings;
}

} // namespace wg
