// Device code that the Sanitizer API calls before each shared and global access of a patched
// kernel.
#include "collector/address_table.h"
#include "core/memory/bank_model.h"

#include <sanitizer_patching.h>

namespace {

using namespace wg;
using namespace wg::collector;

__device__ __forceinline__ int laneId() {
    int lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    return lane;
}

/// A value for each lane, of which a thread holds only its own.
template <class T>
struct Own {
    T value;
    __device__ T operator[](int /*lane*/) const { return value; }
};

struct DeviceWarp {
    std::uint32_t mask;
    int lane;
    Own<std::int64_t> address;

    __device__ std::uint32_t active() const { return mask; }
    __device__ const Own<std::int64_t>& addresses() const { return address; }
    template <class Function>
    __device__ auto each(Function function) const {
        return Own<decltype(function(0))>{function(lane)};
    }
    template <class T>
    __device__ Own<std::uint32_t> peers(Own<T> values) const {
        return {__match_any_sync(mask, values.value)};
    }
    template <class Predicate>
    __device__ std::uint32_t ballot(Predicate predicate) const {
        return __ballot_sync(mask, predicate(lane));
    }

    __device__ int leader() const { return __ffs(mask) - 1; }
    template <class T>
    __device__ T fromLeader(T value) const {
        return __shfl_sync(mask, value, leader());
    }

    /// The leader gets the sum over the active lanes; in a whole warp, every lane does. A patch may
    /// not use the hardware's own reduction.
    __device__ unsigned long long sum(unsigned long long value) const {
        if (mask == ~0U) {
            for (int distance = warpLanes / 2; distance > 0; distance /= 2) {
                value += __shfl_xor_sync(~0U, value, distance);
            }
            return value;
        }
        // Each lane adds what the next active one has gathered, and then skips as far ahead as that
        // one does.
        int next = __ffs(mask & ~1U << lane) - 1;
        for (int reach = 1; reach < __popc(mask); reach *= 2) {
            const unsigned long long gathered = __shfl_sync(mask, value, next < 0 ? lane : next);
            if (next >= 0) {
                value += gathered;
            }
            next = __shfl_sync(mask, next, next < 0 ? lane : next);
        }
        return value;
    }
};

__device__ __forceinline__ unsigned long long scramble(unsigned long long x) {
    x = (x ^ x >> 32) * 0xD6E8FEB86659FD93ULL;
    x = (x ^ x >> 32) * 0xD6E8FEB86659FD93ULL;
    return x ^ x >> 32;
}

constexpr unsigned none = ~0U;
constexpr int probes = 64;

/// Keys are written once, so a cached value other than 0 is true, and only a 0 needs a second look.
__device__ __forceinline__ unsigned long long readKey(unsigned long long& key) {
    const unsigned long long cached = key;
    return cached != 0 ? cached : *static_cast<volatile unsigned long long*>(&key);
}

__device__ __forceinline__ unsigned findSite(AddressTable& table, unsigned long long key,
                                             AccessKind kind) {
    unsigned index = scramble(key);
#pragma unroll 1
    for (int probe = 0; probe < 4 * probes; ++probe, ++index) {
        AddressSite& site = table.sites[index % AddressTable::siteCount];
        unsigned long long found = readKey(site.key);
        if (found == 0 && (found = atomicCAS(&site.key, 0, key)) == 0) {
            site.kind = kind;
        }
        if (found == 0 || found == key) {
            return index % AddressTable::siteCount;
        }
    }
    return none;
}

/// The slot that holds `hash`, else the first free one after its place, else none.
__device__ __forceinline__ unsigned probeSlots(AddressTable& table, unsigned long long hash,
                                               bool& known) {
    unsigned slot = hash >> 32;
#pragma unroll 1
    for (int probe = 0; probe < probes; ++probe, ++slot) {
        const unsigned long long found = readKey(table.hashes[slot % AddressTable::slotCount]);
        known = found == hash;
        if (known || found == 0) {
            return slot % AddressTable::slotCount;
        }
    }
    return none;
}

/// Thousands of warps can pass this test at once, so half the table is kept for sites with few
/// patterns.
__device__ __forceinline__ bool hasRoom(AddressTable& table, AddressSite& site, AccessKind kind) {
    const unsigned patterns = *static_cast<volatile unsigned*>(&site.patterns);
    if (patterns >= (kind.space == Space::Shared ? AddressTable::sharedPatterns
                                                 : AddressTable::globalPatterns)) {
        return false;
    }
    const unsigned stored = *static_cast<volatile unsigned*>(&table.header.stored);
    return stored < (patterns < AddressTable::globalPatterns ? AddressTable::slotCount / 4 * 3
                                                             : AddressTable::slotCount / 2);
}

/// Takes a place for the warp's pattern. The last quarter of the places is left to patterns with a
/// slot.
__device__ __forceinline__ void store(AddressTable& table, const DeviceWarp& warp, unsigned site,
                                      unsigned slot) {
    const unsigned index =
        warp.fromLeader(warp.lane == warp.leader() ? atomicAdd(&table.header.stored, 1) : 0);
    if (index >= AddressTable::slotCount) {
        return;
    }
    StoredPattern& pattern = table.patterns[index];
    pattern.lanes.address[warp.lane] = warp.address.value;
    pattern.lanes.active = warp.mask;
    pattern.site = site;
    pattern.slot = slot;
}

__device__ __forceinline__ void addAtomically(AccessTotals& totals, const AccessTotals& cost) {
    totals.combine(cost, [](unsigned long long& mine, unsigned long long theirs) {
        if (theirs != 0) {
            atomicAdd(&mine, theirs);
        }
    });
}

__device__ __forceinline__ void addPattern(AddressTable& table, const DeviceWarp& warp,
                                           unsigned long long key, AccessKind kind,
                                           unsigned long long hash) {
    const bool leads = warp.lane == warp.leader();
    bool counted = false;
    if (leads) {
        if (const unsigned found = probeSlots(table, hash, counted); counted) {
            atomicAdd(&table.counts[found], 1);
        }
    }
    if (warp.fromLeader(counted)) {
        return;
    }

    unsigned site = none, slot = none;
    bool claimed = false;
    if (leads && (site = findSite(table, key, kind)) == none) {
        atomicAdd(&table.header.lostAccesses, 1);
    }
    if (leads && site != none) {
        for (bool known = false; !known;) {
            slot = probeSlots(table, hash, known);
            if (known) {
                break;
            }
            if (slot == none || !hasRoom(table, table.sites[site], kind)) {
                slot = none;
                break;
            }
            known = claimed = atomicCAS(&table.hashes[slot], 0, hash) == 0;
        }
        if (claimed) {
            atomicAdd(&table.sites[site].patterns, 1);
        }
        if (slot != none) {
            atomicAdd(&table.counts[slot], 1);
        }
    }
    site = warp.fromLeader(site);
    slot = warp.fromLeader(slot);
    if (warp.fromLeader(claimed)) {
        store(table, warp, site, slot);
    }
    if (site == none || slot != none) {
        return;
    }

    AddressSite& entry = table.sites[site];
    const AccessTotals cost = accessCost(warp, kind);
    const unsigned long long excess = cost.transactions - cost.ideal;
    if (leads) {
        addAtomically(entry.rest, cost);
    }
    const bool worst = leads && excess > entry.worstExcess &&
                       table.header.stored < AddressTable::slotCount / 4 * 3 &&
                       excess > atomicMax(&entry.worstExcess, excess);
    if (warp.fromLeader(worst)) {
        store(table, warp, site, AddressTable::uncounted);
    }
    if (kind.op == AccessOp::Atomic && kind.space == Space::Shared) {
        const AccessTotals counting =
            accessCost(warp, {kind.space, AccessOp::AtomicCount, kind.bytes});
        if (leads) {
            addAtomically(entry.restIfCounting, counting);
        }
    }
}

__device__ __forceinline__ bool blockIsCounted(const AddressTable& table) {
    const unsigned stride = table.header.blockStride;
    return stride <= 1 ||
           (blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z)) % stride == 0;
}

/// Makes a global address count from the cache line of the first active lane.
__device__ __forceinline__ DeviceWarp warpOf(std::uint32_t mask, std::int64_t address,
                                             Space space) {
    DeviceWarp warp{mask, laneId(), {address}};
    if (space == Space::Global) {
        warp.address.value -= warp.fromLeader(address) & -cacheLineBytes;
    }
    return warp;
}

/// Valid where sum() is, and never 0.
__device__ __forceinline__ unsigned long long hashOf(const DeviceWarp& warp,
                                                     unsigned long long key) {
    return warp.sum(scramble((warp.address.value * warpLanes + warp.lane) ^
                             key * 0x9E3779B97F4A7C15ULL)) |
           1U;
}

/// A patch has few registers, so the general case is kept out of line, where its spills cost the
/// common one nothing.
__device__ __noinline__ void countAnyAccess(AddressTable& table, std::uint64_t pc,
                                            std::int64_t address, std::uint32_t executed,
                                            std::uint32_t packedKind) {
    __builtin_assume(__isGlobal(&table));
    const auto byte = [&](int index) { return static_cast<std::uint8_t>(packedKind >> 8 * index); };
    const AccessKind kind{static_cast<Space>(byte(0)), static_cast<AccessOp>(byte(1)), byte(2),
                          byte(3)};
    const std::uint32_t mask = participants(kind, executed);
    if ((mask >> laneId() & 1U) == 0) {
        return;
    }
    const DeviceWarp warp = warpOf(mask, address, kind.space);
    addPattern(table, warp, siteKey(pc, kind.space), kind, hashOf(warp, siteKey(pc, kind.space)));
}

/// The common case: a whole warp, with a pattern that is at its first place in the table.
__device__ __forceinline__ bool countKnownAccess(AddressTable& table, std::uint64_t pc,
                                                 std::int64_t address, Space space) {
    const unsigned long long hash = hashOf(warpOf(~0U, address, space), siteKey(pc, space));
    const unsigned slot = (hash >> 32) % AddressTable::slotCount;
    const bool known = table.hashes[slot] == hash;
    if (known && laneId() == 0) {
        atomicAdd(&table.counts[slot], 1);
    }
    return known;
}

__device__ __noinline__ AddressTable* tableOfGraphNode(AddressTable* table) {
    unsigned long long gridId = 0;
    asm("mov.u64 %0, %%gridid;" : "=l"(gridId));
    while (table && table->header.gridId != gridId) {
        table = table->header.earlierNode;
    }
    return table;
}

__device__ __forceinline__ void count(void* userData, std::uint32_t executed, std::uint64_t pc,
                                      std::int64_t address, AccessKind kind) {
    if (!userData) {
        return;
    }
    __builtin_assume(__isGlobal(userData));
    if (auto* last = static_cast<AddressTable*>(userData); last->header.isGraphNode) {
        userData = tableOfGraphNode(last);
        if (!userData) {
            return;
        }
        __builtin_assume(__isGlobal(userData));
    }
    AddressTable& table = *static_cast<AddressTable*>(userData);
    const std::uint32_t packedKind = static_cast<unsigned>(kind.space) |
                                     static_cast<unsigned>(kind.op) << 8 | kind.bytes << 16 |
                                     kind.matrices << 24;
    if (!blockIsCounted(table)) {
        return;
    }
    if (participants(kind, executed) != ~0U || !countKnownAccess(table, pc, address, kind.space)) {
        countAnyAccess(table, pc, address, executed, packedKind);
    }
}

__device__ __forceinline__ AccessKind plainAccess(Space space, std::uint32_t bytes,
                                                  std::uint32_t flags) {
    const bool reads = (flags & SANITIZER_MEMORY_DEVICE_FLAG_READ) != 0,
               writes = (flags & SANITIZER_MEMORY_DEVICE_FLAG_WRITE) != 0;
    return {space,
            reads && writes ? AccessOp::Atomic
            : writes        ? AccessOp::Store
                            : AccessOp::Load,
            static_cast<std::uint8_t>(bytes)};
}

} // namespace

extern "C" __device__ __noinline__ SanitizerPatchResult
warpglassShared(void* userData, std::uint64_t pc, void* address, std::uint32_t bytes,
                std::uint32_t flags, const void* /*data*/) {
    count(userData, __activemask(), pc,
          static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(address)),
          plainAccess(Space::Shared, bytes, flags));
    return SANITIZER_PATCH_SUCCESS;
}

extern "C" __device__ __noinline__ SanitizerPatchResult
warpglassGlobal(void* userData, std::uint64_t pc, void* address, std::uint32_t bytes,
                std::uint32_t flags, const void* /*data*/) {
    if ((flags & SANITIZER_MEMORY_DEVICE_FLAG_PREFETCH) == 0) {
        count(userData, __activemask(), pc, reinterpret_cast<std::int64_t>(address),
              plainAccess(Space::Global, bytes, flags));
    }
    return SANITIZER_PATCH_SUCCESS;
}

extern "C" __device__ __noinline__ SanitizerPatchResult
warpglassMatrix(void* userData, std::uint64_t pc, std::uint32_t address, std::uint32_t /*bytes*/,
                std::uint32_t flags, std::uint32_t matrices, const void* /*data*/) {
    const std::uint32_t executed = __activemask();
    const auto op = (flags & SANITIZER_MEMORY_DEVICE_FLAG_WRITE) != 0 ? AccessOp::MatrixStore
                                                                      : AccessOp::MatrixLoad;
    count(userData, executed, pc, address,
          {Space::Shared, op, 16, static_cast<std::uint8_t>(matrices)});
    __syncwarp(executed);
    return SANITIZER_PATCH_SUCCESS;
}

extern "C" __device__ __noinline__ SanitizerPatchResult
warpglassAsyncCopy(void* userData, std::uint64_t pc, void* source, std::uint32_t destination,
                   std::uint32_t bytes) {
    const std::uint32_t executed = __activemask();
    const auto width = static_cast<std::uint8_t>(bytes);
    count(userData, executed, pc, destination, {Space::Shared, AccessOp::AsyncCopy, width});
    // A lane without a source fills its destination with zeros and reads nothing.
    count(userData, __ballot_sync(executed, source != nullptr), pc,
          reinterpret_cast<std::int64_t>(source), {Space::Global, AccessOp::AsyncCopy, width});
    __syncwarp(executed);
    return SANITIZER_PATCH_SUCCESS;
}
