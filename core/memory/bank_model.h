// The one model of what a warp's access costs. It is written against a `Warp`, so that the device
// patch runs it with one thread for each lane and the host runs it over arrays (see host_warp.h). A
// Warp has:
//   active()         the mask of active lanes
//   addresses()      one value for each lane, read as values[lane]
//   each(f)          the values f(lane)
//   peers(values)    for each lane, the mask of active lanes with the same value
//   ballot(f)        the mask of active lanes for which f(lane) holds
// docs/memory.md states the rules and how they were measured.
#pragma once

#include "core/memory/access.h"

namespace wg {

WG_PORTABLE int countBits(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
    return __popc(bits);
#else
    return __builtin_popcount(bits);
#endif
}

WG_PORTABLE std::uint32_t lanesBelow(int lane) {
    return (1U << lane) - 1;
}

/// The lanes that take part in an access, out of those that executed it.
WG_PORTABLE std::uint32_t participants(AccessKind kind, std::uint32_t executed) {
    return kind.matrices == 1 || kind.matrices == 2 ? executed & lanesBelow(8 * kind.matrices)
                                                    : executed;
}

/// The first lane of each set of peers.
template <class Warp, class Masks>
WG_PORTABLE std::uint32_t leadersOf(const Warp& warp, const Masks& peers) {
    return warp.ballot([&](int lane) { return (peers[lane] & lanesBelow(lane)) == 0; });
}

/// How many consecutive lanes shared memory serves together.
template <class Warp, class Masks>
WG_PORTABLE int groupLanes(const Warp& warp, AccessKind kind, const Masks& sameAddress) {
    if (kind.bytes <= bankBytes) {
        return warpLanes;
    }
    const auto everyLaneAgreesWith = [&](int flip) {
        const std::uint32_t idle = ~warp.active();
        return warp.ballot([&](int lane) {
            return ((sameAddress[lane] | idle) >> (lane ^ flip) & 1U) == 0;
        }) == 0;
    };
    const bool merges =
        kind.op == AccessOp::Load && (everyLaneAgreesWith(1) || everyLaneAgreesWith(2));
    return wavefrontBytes / kind.bytes * (merges ? 2 : 1);
}

template <class Turns>
struct SharedSchedule {
    AccessTotals cost;
    int groupLanes = 0;
    std::uint32_t served =
        0;      ///< Lanes that take a bank's turn. The others share an earlier lane's word.
    Turns turn; ///< For a served lane, the wavefront within its group that carries it.
};

template <class Warp>
WG_PORTABLE auto scheduleShared(const Warp& warp, AccessKind kind) {
    const auto& address = warp.addresses();
    const auto sameAddress = warp.peers(address);
    const int size = groupLanes(warp, kind, sameAddress);
    const int groupShift = countBits(size - 1);
    const auto groupOf = [&](int lane) {
        return (~0U >> (warpLanes - size)) << (lane >> groupShift << groupShift);
    };

    // Accesses are aligned, so two lanes' words either coincide or are apart, and so do their
    // banks.
    const std::int64_t unit = kind.bytes > bankBytes ? kind.bytes : bankBytes;
    const bool eachLaneAlone = kind.op == AccessOp::Atomic || kind.op == AccessOp::AtomicCas ||
                               kind.op == AccessOp::AsyncCopy;
    const auto firstInGroup = [&](const auto& peers) {
        return eachLaneAlone ? warp.active() : leadersOf(warp, warp.each([&](int lane) {
            return peers[lane] & groupOf(lane);
        }));
    };
    const std::uint32_t distinct = firstInGroup(sameAddress);
    const std::uint32_t served =
        kind.bytes >= bankBytes
            ? distinct
            : firstInGroup(warp.peers(warp.each([&](int lane) { return address[lane] & -unit; })));
    const auto sameBank = warp.peers(warp.each(
        [&](int lane) { return static_cast<int>(address[lane] & -unit & (wavefrontBytes - 1)); }));
    const auto turn = warp.each([&](int lane) {
        return countBits(sameBank[lane] & groupOf(lane) & served & lanesBelow(lane));
    });
    const auto sameTurn = warp.peers(turn);

    AccessTotals one;
    one.lanes = countBits(warp.active());
    one.transactions = countBits(served & leadersOf(warp, warp.each([&](int lane) {
                                     return sameTurn[lane] & groupOf(lane) & served;
                                 })));
    one.ideal = countBits(
        leadersOf(warp, warp.each([&](int lane) { return groupOf(lane) & warp.active(); })));
    const std::uint32_t useful = eachLaneAlone ? warp.active() : leadersOf(warp, sameAddress);
    one.usefulBytes = static_cast<unsigned long long>(countBits(useful)) * kind.bytes;
    const int room = wavefrontBytes >> groupShift; // of one wavefront, for each lane
    const unsigned long long wanted = one.lanes * (kind.bytes < room ? kind.bytes : room);
    one.broadcastBytes = wanted > one.usefulBytes ? wanted - one.usefulBytes : 0;
    one.narrowBytes = kind.bytes < room ? one.lanes * (room - kind.bytes) : 0;

    AccessTotals cost;
    cost.add(one, kind.op == AccessOp::AtomicCas ? 2 : 1); // a turn to compare and a turn to swap
    cost.lanes = one.lanes;
    cost.accesses = 1;
    return SharedSchedule<decltype(turn)>{cost, size, served, turn};
}

template <class Warp>
WG_PORTABLE AccessTotals globalCost(const Warp& warp, AccessKind kind) {
    const auto& address = warp.addresses();
    const auto within = [&](std::int64_t bytes) {
        return warp.peers(warp.each([&](int lane) { return address[lane] & -bytes; }));
    };
    const std::uint32_t sectors = leadersOf(warp, within(sectorBytes));
    const auto sameLine = within(cacheLineBytes);
    const std::uint32_t lines = leadersOf(warp, sameLine);

    AccessTotals cost;
    cost.accesses = 1;
    cost.lanes = countBits(warp.active());
    cost.transactions = countBits(sectors);
    cost.usefulBytes =
        static_cast<unsigned long long>(countBits(leadersOf(warp, warp.peers(address)))) *
        kind.bytes;
    cost.ideal = (cost.usefulBytes + sectorBytes - 1) / sectorBytes;
    for (int moved = 1; moved <= 4; ++moved) {
        cost.lines[moved - 1] = countBits(lines & warp.ballot([&](int lane) {
            return countBits(sameLine[lane] & sectors) == moved;
        }));
    }
    return cost;
}

template <class Warp>
WG_PORTABLE AccessTotals accessCost(const Warp& warp, AccessKind kind) {
    return kind.space == Space::Shared ? scheduleShared(warp, kind).cost : globalCost(warp, kind);
}

} // namespace wg
