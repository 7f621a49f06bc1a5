// What one warp's memory instruction is, and what it costs. This is plain data, because the patch
// that runs on the GPU includes it too.
#pragma once

#include <cstdint>

// Marks a function that is compiled for both the host and the GPU.
#ifdef __CUDACC__
#define WG_PORTABLE __host__ __device__ __forceinline__
#else
#define WG_PORTABLE inline
#endif

namespace wg {

// These sizes are the same on every supported GPU.
inline constexpr int warpLanes = 32;
inline constexpr int bankCount = 32;
inline constexpr int bankBytes = 4;
inline constexpr int wavefrontBytes = bankCount * bankBytes;
inline constexpr int sectorBytes = 32;
inline constexpr int cacheLineBytes = 128;
inline constexpr int sectorsPerLine = cacheLineBytes / sectorBytes;
inline constexpr int rowsPerMatrix = 8; ///< Of ldmatrix and stmatrix: one lane names each row.

/// How many warps a block of this many threads has. The last may be partly empty.
constexpr std::uint64_t warpsFor(std::uint64_t threads) {
    return (threads + warpLanes - 1) / warpLanes;
}

enum class Space : std::uint8_t { Shared, Global };

enum class AccessOp : std::uint8_t {
    Load,
    Store,
    Atomic,
    /// Adding 1 with the result unused, which the hardware does for all lanes of a word at once.
    AtomicCount,
    AtomicCas,
    MatrixLoad,
    MatrixStore,
    AsyncCopy,
};

struct AccessKind {
    Space space = Space::Shared;
    AccessOp op = AccessOp::Load;
    /// For each lane: 1, 2, 4, 8 or 16.
    std::uint8_t bytes = 4;
    /// 1, 2 or 4 for ldmatrix and stmatrix, whose first 8, 16 or 32 lanes name rows; otherwise 0.
    std::uint8_t matrices = 0;
};

/// The cost of one access, or the sum over many.
struct AccessTotals {
    // The type is the one that CUDA's atomicAdd takes.
    unsigned long long accesses = 0;     ///< Warp executions with at least one active lane.
    unsigned long long lanes = 0;        ///< Active lanes.
    unsigned long long transactions = 0; ///< Wavefronts in shared memory, sectors in global memory.
    unsigned long long ideal = 0;        ///< The fewest transactions that could serve those lanes.
    unsigned long long usefulBytes = 0;  ///< Distinct bytes.
    /// Shared: room left empty because lanes read the same bytes.
    unsigned long long broadcastBytes = 0;
    /// Shared: room left empty because lanes use part of a word.
    unsigned long long narrowBytes = 0;
    /// Global: cache lines of which 1, 2, 3 and 4 sectors were moved.
    unsigned long long lines[sectorsPerLine] = {};

    /// The transactions that a better pattern would save.
    WG_PORTABLE unsigned long long extra() const { return transactions - ideal; }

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
        for (int i = 0; i < sectorsPerLine; ++i) {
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
