// The one model of what a warp's access costs. docs/memory.md states its rules, and how they were
// measured.
//
// It is written against a `Warp`, so that the patch on the GPU runs it with one thread for each
// lane, and the host runs it over arrays (see host_warp.h). A Warp has:
//
//   active()         the mask of active lanes
//   addresses()      one value for each lane, read as values[lane]
//   each(f)          the values f(lane)
//   peers(values)    for each lane, the mask of active lanes with the same value
//   ballot(f)        the mask of active lanes for which f(lane) holds
//
// On the GPU, peers() and ballot() are instructions that all active lanes execute together, so no
// branch here may depend on the lane. The standard library is not available there.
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

/// The mask of the lanes before this one, which is at most 31.
WG_PORTABLE std::uint32_t lanesBelow(int lane) {
    return (1U << lane) - 1;
}

/// The lanes that take part in an access, out of those that executed it.
WG_PORTABLE std::uint32_t participants(AccessKind kind, std::uint32_t executed) {
    if (kind.matrices == 1 || kind.matrices == 2) {
        return executed & lanesBelow(rowsPerMatrix * kind.matrices);
    }
    return executed;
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
    // Whether each active lane has the address of its partner, lane ^ flip, or an idle partner.
    const auto everyLaneAgreesWith = [&](int flip) {
        const std::uint32_t idle = ~warp.active();
        return warp.ballot([&](int lane) {
            return ((sameAddress[lane] | idle) >> (lane ^ flip) & 1U) == 0;
        }) == 0;
    };
    const bool merges =
        kind.op == AccessOp::Load && (everyLaneAgreesWith(1) || everyLaneAgreesWith(2));
    const int lanesInWavefront = wavefrontBytes / kind.bytes;
    return merges ? 2 * lanesInWavefront : lanesInWavefront;
}

/// Whether lanes take separate turns even when they want the same word.
WG_PORTABLE bool servesEachLaneAlone(AccessOp op) {
    return op == AccessOp::Atomic || op == AccessOp::AtomicCas || op == AccessOp::AsyncCopy;
}

/// Sets how much room broadcasts and narrow lanes leave empty, from the lanes and the useful bytes.
/// `room` is the bytes that one wavefront has for each lane of a group.
WG_PORTABLE void countUnusedRoom(AccessTotals& access, int laneBytes, int room) {
    int carriedBytes = room;
    if (laneBytes < room) {
        carriedBytes = laneBytes;
        access.narrowBytes = access.lanes * (room - laneBytes);
    }
    const unsigned long long wanted = access.lanes * carriedBytes;
    if (wanted > access.usefulBytes) {
        access.broadcastBytes = wanted - access.usefulBytes;
    }
}

/// How shared memory serves one access.
template <class Turns>
struct SharedSchedule {
    AccessTotals cost;
    /// How many consecutive lanes are served together.
    int groupLanes = 0;
    /// The lanes that take a bank's turn. The others share an earlier lane's word.
    std::uint32_t served = 0;
    /// For a served lane, the wavefront within its group that carries it.
    Turns turn;
};

/// Splits the lanes into groups, finds the lanes of each group that want a word of their own, and
/// queues those at their banks. A group costs as many wavefronts as its longest queue.
template <class Warp>
WG_PORTABLE auto scheduleShared(const Warp& warp, AccessKind kind) {
    const auto& address = warp.addresses();
    const auto sameAddress = warp.peers(address);
    const int groupSize = groupLanes(warp, kind, sameAddress);
    const int groupShift = countBits(groupSize - 1);
    const auto groupOf = [&](int lane) {
        const int firstLane = lane >> groupShift << groupShift;
        return (~0U >> (warpLanes - groupSize)) << firstLane;
    };

    // Accesses are aligned, so two lanes' words either coincide or are apart, and so do their
    // banks. It is therefore enough to look at each lane's first word.
    const std::int64_t unit = kind.bytes > bankBytes ? kind.bytes : bankBytes;
    const auto wordOf = [&](int lane) { return address[lane] & -unit; };
    const bool eachLaneAlone = servesEachLaneAlone(kind.op);
    const auto firstInGroup = [&](const auto& peers) {
        if (eachLaneAlone) {
            return warp.active();
        }
        return leadersOf(warp, warp.each([&](int lane) { return peers[lane] & groupOf(lane); }));
    };
    std::uint32_t served = firstInGroup(sameAddress);
    if (kind.bytes < bankBytes) { // lanes with different addresses can still share a word
        served = firstInGroup(warp.peers(warp.each(wordOf)));
    }

    // A lane's turn is the number of served lanes of its group that are ahead of it at its bank.
    const auto sameBank = warp.peers(
        warp.each([&](int lane) { return static_cast<int>(wordOf(lane) & (wavefrontBytes - 1)); }));
    const auto turn = warp.each([&](int lane) {
        return countBits(sameBank[lane] & groupOf(lane) & served & lanesBelow(lane));
    });
    const auto sameTurn = warp.peers(turn);
    const auto sameWavefront =
        warp.each([&](int lane) { return sameTurn[lane] & groupOf(lane) & served; });
    const auto sameGroup = warp.each([&](int lane) { return groupOf(lane) & warp.active(); });

    AccessTotals once;
    once.lanes = countBits(warp.active());
    once.transactions = countBits(served & leadersOf(warp, sameWavefront));
    once.ideal = countBits(leadersOf(warp, sameGroup));
    const std::uint32_t useful = eachLaneAlone ? warp.active() : leadersOf(warp, sameAddress);
    once.usefulBytes = static_cast<unsigned long long>(countBits(useful)) * kind.bytes;
    countUnusedRoom(once, kind.bytes, wavefrontBytes >> groupShift);

    AccessTotals cost;
    cost.add(once, kind.op == AccessOp::AtomicCas ? 2 : 1); // a turn to compare and a turn to swap
    cost.lanes = once.lanes;
    cost.accesses = 1;
    return SharedSchedule<decltype(turn)>{cost, groupSize, served, turn};
}

/// Global memory moves each sector that some lane touches, once.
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
    for (int moved = 1; moved <= sectorsPerLine; ++moved) {
        cost.lines[moved - 1] = countBits(lines & warp.ballot([&](int lane) {
            return countBits(sameLine[lane] & sectors) == moved;
        }));
    }
    return cost;
}

template <class Warp>
WG_PORTABLE AccessTotals accessCost(const Warp& warp, AccessKind kind) {
    if (kind.space == Space::Shared) {
        return scheduleShared(warp, kind).cost;
    }
    return globalCost(warp, kind);
}

} // namespace wg
