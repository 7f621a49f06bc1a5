// What one warp's memory instruction is, and what it costs. Plain data, shared with the device
// patch.
#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define WG_PORTABLE __host__ __device__ __forceinline__
#else
#define WG_PORTABLE inline
#endif

namespace wg {

inline constexpr int warpLanes = 32;
inline constexpr int bankCount = 32;
inline constexpr int bankBytes = 4;
inline constexpr int wavefrontBytes = bankCount * bankBytes;
inline constexpr int sectorBytes = 32;
inline constexpr int cacheLineBytes = 128;

enum class Space : std::uint8_t { Shared, Global };

enum class AccessOp : std::uint8_t {
    Load,
    Store,
    Atomic,
    AtomicCount, ///< Adding 1 with the result unused, which the hardware does for all lanes of a
                 ///< word at once.
    AtomicCas,
    MatrixLoad,
    MatrixStore,
    AsyncCopy,
};

struct AccessKind {
    Space space = Space::Shared;
    AccessOp op = AccessOp::Load;
    std::uint8_t bytes = 4; ///< For each lane: 1, 2, 4, 8 or 16.
    std::uint8_t matrices =
        0; ///< 1, 2 or 4 for ldmatrix and stmatrix, whose first 8, 16 or 32 lanes name rows.
};

/// The cost of one access, or the sum over many.
struct AccessTotals {
    unsigned long long accesses = 0;     ///< Warp executions with at least one active lane.
    unsigned long long lanes = 0;        ///< Active lanes.
    unsigned long long transactions = 0; ///< Wavefronts in shared memory, sectors in global memory.
    unsigned long long ideal = 0; ///< The fewest transactions that could serve the same lanes.
    unsigned long long usefulBytes = 0; ///< Distinct bytes.
    unsigned long long broadcastBytes =
        0; ///< Shared: room left empty because lanes read the same bytes.
    unsigned long long narrowBytes =
        0; ///< Shared: room left empty because lanes use part of a word.
    unsigned long long lines[4] =
        {}; ///< Global: cache lines of which 1, 2, 3 and 4 sectors were moved.

    /// Calls `visit(mine, theirs)` for each figure.
    template <class Visit>
    WG_PORTABLE void combine(const AccessTotals& other, Visit visit) {
        visit(accesses, other.accesses);
        visit(lanes, other.lanes);
        visit(transactions, other.transactions);
        visit(ideal, other.ideal);
        visit(usefulBytes, other.usefulBytes);
        visit(broadcastBytes, other.broadcastBytes);
        visit(narrowBytes, other.narrowBytes);
        for (int i = 0; i < 4; ++i) {
            visit(lines[i], other.lines[i]);
        }
    }

    WG_PORTABLE void add(const AccessTotals& other, unsigned long long times = 1) {
        combine(other, [times](unsigned long long& mine, unsigned long long theirs) {
            mine += theirs * times;
        });
    }
};

/// The addresses of one warp's access, and how often exactly these were seen. Global addresses
/// count from the cache line of the first active lane, so that the same pattern is recognised
/// anywhere.
struct LanePattern {
    std::int64_t address[warpLanes] = {};
    std::uint64_t count = 0;
    std::uint32_t active = 0; ///< One bit for each lane.

    WG_PORTABLE bool isActive(int lane) const { return (active >> lane & 1U) != 0; }
};

} // namespace wg
