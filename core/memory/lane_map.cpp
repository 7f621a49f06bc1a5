#include "core/memory/lane_map.h"

#include "core/base/text.h"
#include "core/memory/host_warp.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

namespace wg {
namespace {

std::vector<int> lanesOf(std::uint32_t mask) {
    std::vector<int> lanes;
    for (; mask != 0; mask &= mask - 1) {
        lanes.push_back(__builtin_ctz(mask));
    }
    return lanes;
}

/// How the lanes lie, to begin a sentence.
std::string describeSpacing(const LanePattern& pattern, const std::vector<int>& lanes,
                            AccessKind kind) {
    if (lanes.size() == 1) {
        return "Only one lane is active";
    }
    std::map<std::int64_t, std::size_t> steps;
    for (std::size_t i = 1; i < lanes.size(); ++i) {
        const auto distance = pattern.address[lanes[i]] - pattern.address[lanes[i - 1]];
        if (distance % (lanes[i] - lanes[i - 1]) == 0) {
            ++steps[distance / (lanes[i] - lanes[i - 1])];
        }
    }
    const auto usual =
        std::ranges::max_element(steps, {}, [](const auto& step) { return step.second; });
    if (usual == steps.end() || 2 * usual->second < lanes.size() - 1) {
        return "Lanes follow no even stride";
    }
    const bool always = usual->second == lanes.size() - 1;
    if (usual->first == 0) {
        return always ? "All lanes use the same address" : "Neighbouring lanes share addresses";
    }
    if (usual->first == kind.bytes) {
        return always ? "Lanes use consecutive addresses"
                      : "Lanes use runs of consecutive addresses";
    }
    return fmt::format("Lanes are {}{} apart", always ? "" : "mostly ",
                       counted(std::abs(usual->first), "byte"));
}

std::string describeShared(const LaneMap& map, const std::string& spacing, AccessKind kind,
                           int groupSize) {
    const auto& cost = map.cost;
    std::set<int> banks;
    for (const auto& cell : map.cells) {
        for (int i = 0; i < cell.width; ++i) {
            banks.insert(cell.column + i);
        }
    }
    const std::string groups = cost.ideal > 1 && groupSize < warpLanes
                                   ? fmt::format(" Lanes are served {} at a time.", groupSize)
                                   : "";
    const char* twice =
        kind.op == AccessOp::AtomicCas ? " Compare-and-swap takes each wavefront twice." : "";
    if (cost.transactions == cost.ideal) {
        return fmt::format("{}, and no two words share a bank: {}, the ideal.{}{}{}", spacing,
                           counted(cost.transactions, "wavefront"), groups, twice,
                           std::ranges::any_of(map.cells, &LaneCell::isBroadcast)
                               ? " Lanes that want the same word share it, which costs nothing."
                               : "");
    }
    const int width = map.cells.front().width;
    const std::string where = banks.size() == 1 ? fmt::format("bank {}", *banks.begin())
                              : std::ssize(banks) == width
                                  ? fmt::format("banks {} to {}", *banks.begin(), *banks.rbegin())
                                  : fmt::format("{} of the 32 banks", banks.size());
    const std::string landing = banks.size() == bankCount
                                    ? "lanes that are served together collide"
                                    : fmt::format("all {} land in {}", cost.lanes, where);
    return fmt::format("{}, so {}: {} where {} would do.{}{}", spacing, landing,
                       counted(cost.transactions, "wavefront"), cost.ideal, groups, twice);
}

LaneMap mapShared(const LanePattern& pattern, AccessKind kind, const std::vector<int>& lanes) {
    const auto schedule = scheduleShared(HostWarp(pattern, kind), kind);
    const std::int64_t unit = std::max<int>(kind.bytes, bankBytes);
    LaneMap map{schedule.cost};
    std::size_t groupStart = 0; // in cells
    for (int group = -1, firstRow = 0; const int lane : lanes) {
        if (std::exchange(group, lane / schedule.groupLanes) != lane / schedule.groupLanes) {
            firstRow = map.rows;
            groupStart = map.cells.size();
        }
        const auto word = pattern.address[lane] & -unit;
        const int bank = static_cast<int>(word & (wavefrontBytes - 1)) / bankBytes;
        const bool served = (schedule.served >> lane & 1U) != 0;
        for (auto i = groupStart; i < map.cells.size(); ++i) {
            LaneCell& cell = map.cells[i];
            if (served && cell.column == bank) {
                cell.collides = true;
            }
            if (!served && (pattern.address[__builtin_ctz(cell.lanes)] & -unit) == word) {
                cell.lanes |= 1U << lane;
            }
        }
        if (!served) {
            continue;
        }
        map.cells.push_back({firstRow + schedule.turn[lane], bank,
                             static_cast<int>(unit / bankBytes), 1U << lane,
                             schedule.turn[lane] > 0});
        map.rows = std::max(map.rows, map.cells.back().row + 1);
    }
    map.sentence =
        describeShared(map, describeSpacing(pattern, lanes, kind), kind, schedule.groupLanes);
    return map;
}

LaneMap mapGlobal(const LanePattern& pattern, AccessKind kind, const std::vector<int>& lanes) {
    LaneMap map{costOf(pattern, kind)};
    std::map<std::int64_t, std::pair<std::uint32_t, std::set<std::int64_t>>> sectors;
    for (const int lane : lanes) {
        auto& [mask, addresses] = sectors[pattern.address[lane] & -sectorBytes];
        mask |= 1U << lane;
        addresses.insert(pattern.address[lane]);
    }
    for (const auto& [start, use] : sectors) {
        const auto line = start & -cacheLineBytes;
        if (map.lineStarts.empty() || map.lineStarts.back() != line) {
            map.lineStarts.push_back(line);
        }
        map.rows = static_cast<int>(map.lineStarts.size());
        map.cells.push_back({map.rows - 1, static_cast<int>(start - line) / sectorBytes, 1,
                             use.first, false, static_cast<int>(use.second.size()) * kind.bytes});
    }
    const auto& cost = map.cost;
    map.sentence =
        fmt::format("{}, so {} in {} {} {} bytes for the {} that are used{}.",
                    describeSpacing(pattern, lanes, kind), counted(cost.transactions, "sector"),
                    counted(map.rows, "cache line"), cost.transactions == 1 ? "moves" : "move",
                    formatCount(cost.transactions * sectorBytes), cost.usefulBytes,
                    cost.transactions == cost.ideal
                        ? ", the ideal"
                        : fmt::format("; {} would do", counted(cost.ideal, "sector")));
    return map;
}

} // namespace

LaneMap mapLanes(const LanePattern& pattern, AccessKind kind) {
    const auto lanes = lanesOf(participants(kind, pattern.active));
    if (lanes.empty()) {
        return {.sentence = "No lane is active, so no word is wanted from any bank."};
    }
    LaneMap map = kind.space == Space::Shared ? mapShared(pattern, kind, lanes)
                                              : mapGlobal(pattern, kind, lanes);
    std::ranges::sort(map.cells, {},
                      [](const LaneCell& cell) { return std::pair(cell.row, cell.column); });
    return map;
}

std::string describeLanes(std::uint32_t lanes) {
    std::vector<std::string> runs;
    const auto list = lanesOf(lanes);
    for (std::size_t first = 0, last = 0; first < list.size(); first = ++last) {
        while (last + 1 < list.size() && list[last + 1] == list[last] + 1) {
            ++last;
        }
        runs.push_back(first == last ? std::to_string(list[first])
                                     : fmt::format("{}-{}", list[first], list[last]));
    }
    return join(runs, ", ");
}

const LanePattern* worstPattern(const AccessSite& site) {
    const auto worst = std::ranges::max_element(site.patterns, {}, [&](const LanePattern& pattern) {
        const auto cost = costOf(pattern, site.kind);
        return cost.transactions - cost.ideal;
    });
    return worst == site.patterns.end() ? nullptr : &*worst;
}

SharedEfficiency splitEfficiency(const AccessTotals& totals) {
    const double room = static_cast<double>(totals.transactions) * wavefrontBytes;
    const double idealRoom = static_cast<double>(totals.ideal) * wavefrontBytes;
    const double idle =
        std::max(0.0, idealRoom - totals.usefulBytes - totals.broadcastBytes - totals.narrowBytes);
    return {ratio(totals.usefulBytes, room), ratio(room - idealRoom, room),
            ratio(totals.broadcastBytes, room), ratio(totals.narrowBytes, room), ratio(idle, room)};
}

std::string describe(const SharedEfficiency& split) {
    std::string text = formatPercent(split.useful) + " useful";
    for (const auto& [share, name] : {std::pair{split.conflicts, "conflicts"},
                                      {split.broadcast, "broadcast"},
                                      {split.narrow, "narrow accesses"},
                                      {split.idle, "idle lanes"}}) {
        if (share > 0) {
            text += fmt::format(" + {} {}", formatPercent(share), name);
        }
    }
    return text + " = 100%";
}

std::string describeTransactions(const AccessTotals& totals) {
    std::vector<std::string> terms;
    for (int i = 0; i < 4; ++i) {
        if (totals.lines[i] > 0) {
            terms.push_back(
                fmt::format("{} × {} B", formatCount(totals.lines[i]), (i + 1) * sectorBytes));
        }
    }
    return fmt::format("{} = {} B", join(terms, " + "),
                       formatCount(totals.transactions * sectorBytes));
}

} // namespace wg
