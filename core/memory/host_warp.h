// Runs the bank model on the host, over a recorded pattern.
#pragma once

#include "core/memory/bank_model.h"

#include <array>
#include <bit>

namespace wg {

/// The `Warp` that bank_model.h describes, with an array where the GPU has 32 threads.
class HostWarp {
public:
    HostWarp(const LanePattern& pattern, AccessKind kind)
        : active_(participants(kind, pattern.active)), addresses_(std::to_array(pattern.address)) {}

    std::uint32_t active() const { return active_; }
    const std::array<std::int64_t, warpLanes>& addresses() const { return addresses_; }

    template <class Function>
    auto each(Function function) const {
        std::array<decltype(function(0)), warpLanes> values{};
        for (int lane = 0; lane < warpLanes; ++lane) {
            values[lane] = function(lane);
        }
        return values;
    }

    template <class Values>
    auto peers(const Values& values) const {
        std::array<std::uint32_t, warpLanes> masks{};
        std::uint32_t left = active_;
        while (left != 0) { // one round for each distinct value
            const auto value = values[std::countr_zero(left)];
            const std::uint32_t same = ballot([&](int lane) { return values[lane] == value; });
            for (std::uint32_t rest = same; rest != 0; rest &= rest - 1) {
                masks[std::countr_zero(rest)] = same;
            }
            left &= ~same;
        }
        return masks;
    }

    template <class Predicate>
    std::uint32_t ballot(Predicate predicate) const {
        std::uint32_t mask = 0;
        for (int lane = 0; lane < warpLanes; ++lane) {
            mask |= static_cast<std::uint32_t>(predicate(lane)) << lane;
        }
        return mask & active_;
    }

private:
    std::uint32_t active_;
    std::array<std::int64_t, warpLanes> addresses_;
};

/// The cost of one occurrence of the pattern.
inline AccessTotals costOf(const LanePattern& pattern, AccessKind kind) {
    return accessCost(HostWarp(pattern, kind), kind);
}

} // namespace wg
