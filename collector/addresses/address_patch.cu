// Device code that the Sanitizer API calls before each shared and global access of a patched
// kernel. The lanes of a warp hash their addresses together, and the first active one, the leader,
// counts that hash in the launch's AddressTable.
//
// A patch has few registers, and every access pays for what it does. So nearly all is inlined, and
// the common case (countKnownAccess) is kept apart from the general one (countAnyAccess).
#include "collector/addresses/address_table.h"
#include "collector/addresses/device_warp.h"
#include "core/memory/bank_model.h"

#include <sanitizer_patching.h>

namespace {

using namespace wg;
using namespace wg::collector;

/// Makes each bit of the result depend on each bit of `x`.
__device__ __forceinline__ unsigned long long scramble(unsigned long long x) {
    x = (x ^ x >> 32) * 0xD6E8FEB86659FD93ULL;
    x = (x ^ x >> 32) * 0xD6E8FEB86659FD93ULL;
    return x ^ x >> 32;
}

constexpr unsigned none = ~0U;

/// How many places are tried before a table counts as full. An access without a site is lost, and
/// one without a slot only slower, so sites get more.
constexpr int slotProbes = 64;
constexpr int siteProbes = 256;

/// Thousands of warps can find room at once, so patterns stop being stored well before the table's
/// end. Sites that have many stop sooner, which keeps room for those that have few.
constexpr unsigned storedLimit = AddressTable::slotCount / 4 * 3;
constexpr unsigned storedLimitOfBusySites = AddressTable::slotCount / 2;

/// Past the cache, for a value that other warps change.
template <class T>
__device__ __forceinline__ T readFresh(T& value) {
    return *static_cast<volatile T*>(&value);
}

/// Keys are written once, so a cached value other than 0 is true, and only a 0 needs a second look.
__device__ __forceinline__ unsigned long long readKey(unsigned long long& key) {
    const unsigned long long cached = key;
    if (cached != 0) {
        return cached;
    }
    return readFresh(key);
}

/// The site with this key, which is made if it is new; none if there is no room.
__device__ __forceinline__ unsigned findSite(AddressTable& table, unsigned long long key,
                                             AccessKind kind) {
    unsigned index = scramble(key);
#pragma unroll 1
    for (int probe = 0; probe < siteProbes; ++probe, ++index) {
        AddressSite& site = table.sites[index % AddressTable::siteCount];
        unsigned long long found = readKey(site.key);
        if (found == 0) {
            found = atomicCAS(&site.key, 0, key);
        }
        if (found == 0) {
            site.kind = kind; // this warp has made it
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
    for (int probe = 0; probe < slotProbes; ++probe, ++slot) {
        const unsigned long long found = readKey(table.hashes[slot % AddressTable::slotCount]);
        known = found == hash;
        if (known || found == 0) {
            return slot % AddressTable::slotCount;
        }
    }
    return none;
}

__device__ __forceinline__ bool hasRoom(AddressTable& table, AddressSite& site, AccessKind kind) {
    const unsigned patterns = readFresh(site.patterns);
    if (patterns >= mostPatternsIn(kind.space)) {
        return false;
    }
    const bool isBusy = patterns >= AddressTable::globalPatterns;
    return readFresh(table.header.stored) < (isBusy ? storedLimitOfBusySites : storedLimit);
}

/// Takes a place for the warp's pattern. The last quarter of the places is left to patterns with a
/// slot.
__device__ __forceinline__ void store(AddressTable& table, const DeviceWarp& warp, unsigned site,
                                      unsigned slot) {
    unsigned index = 0;
    if (warp.leads()) {
        index = atomicAdd(&table.header.stored, 1);
    }
    index = warp.fromLeader(index);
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

/// For the leader. Counts the pattern if it has a slot already, and returns whether it has.
__device__ __forceinline__ bool countIfKnown(AddressTable& table, unsigned long long hash) {
    bool known = false;
    const unsigned slot = probeSlots(table, hash, known);
    if (known) {
        atomicAdd(&table.counts[slot], 1);
    }
    return known;
}

struct Claim {
    unsigned slot = none;
    bool isNew = false; ///< This warp has taken the slot, and has to store the pattern.
};

/// For the leader. Finds or takes the pattern's slot. A round is repeated only when another warp
/// has taken the free slot first, so there are at most `slotProbes` of them.
__device__ __forceinline__ Claim claimSlot(AddressTable& table, AddressSite& site, AccessKind kind,
                                           unsigned long long hash) {
    while (true) {
        bool known = false;
        const unsigned slot = probeSlots(table, hash, known);
        if (known) {
            return {.slot = slot};
        }
        if (slot == none || !hasRoom(table, site, kind)) {
            return {};
        }
        const bool wasFree = atomicCAS(&table.hashes[slot], 0, hash) == 0;
        if (wasFree) {
            atomicAdd(&site.patterns, 1);
            return {.slot = slot, .isNew = true};
        }
    }
}

/// For the leader. Returns whether no earlier pattern without a slot wasted as much.
__device__ __forceinline__ bool raiseWorst(AddressTable& table, AddressSite& site,
                                           unsigned long long excess) {
    if (excess <= site.worstExcess || table.header.stored >= storedLimit) {
        return false;
    }
    const unsigned long long earlier = atomicMax(&site.worstExcess, excess);
    return excess > earlier;
}

/// Costs a pattern that has no slot here and now. Only the worst of them is stored.
__device__ __forceinline__ void addToRest(AddressTable& table, const DeviceWarp& warp,
                                          unsigned site, AccessKind kind) {
    AddressSite& entry = table.sites[site];
    const AccessTotals cost = accessCost(warp, kind);
    bool isWorst = false;
    if (warp.leads()) {
        addAtomically(entry.rest, cost);
        isWorst = raiseWorst(table, entry, cost.transactions - cost.ideal);
    }
    if (warp.fromLeader(isWorst)) {
        store(table, warp, site, AddressTable::uncounted);
    }
    if (kind.op == AccessOp::Atomic && kind.space == Space::Shared) {
        const AccessTotals counting =
            accessCost(warp, {kind.space, AccessOp::AtomicCount, kind.bytes});
        if (warp.leads()) {
            addAtomically(entry.restIfCounting, counting);
        }
    }
}

__device__ __forceinline__ void addPattern(AddressTable& table, const DeviceWarp& warp,
                                           unsigned long long key, AccessKind kind,
                                           unsigned long long hash) {
    bool counted = false;
    if (warp.leads()) {
        counted = countIfKnown(table, hash);
    }
    if (warp.fromLeader(counted)) {
        return;
    }

    unsigned site = none;
    Claim claim;
    if (warp.leads()) {
        site = findSite(table, key, kind);
        if (site == none) {
            atomicAdd(&table.header.lostAccesses, 1);
        } else {
            claim = claimSlot(table, table.sites[site], kind, hash);
        }
        if (claim.slot != none) {
            atomicAdd(&table.counts[claim.slot], 1);
        }
    }
    site = warp.fromLeader(site);
    const unsigned slot = warp.fromLeader(claim.slot);
    if (warp.fromLeader(claim.isNew)) {
        store(table, warp, site, slot);
    }
    if (site != none && slot == none) {
        addToRest(table, warp, site, kind);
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
    constexpr unsigned long long goldenRatio = 0x9E3779B97F4A7C15ULL;
    const unsigned long long addressAndLane = warp.address.value * warpLanes + warp.lane;
    return warp.sum(scramble(addressAndLane ^ (key * goldenRatio))) | 1U;
}

/// An AccessKind in one register, for the call that is not inlined.
__device__ __forceinline__ std::uint32_t pack(AccessKind kind) {
    return static_cast<unsigned>(kind.space) | static_cast<unsigned>(kind.op) << 8 |
           kind.bytes << 16 | kind.matrices << 24;
}

__device__ __forceinline__ AccessKind unpack(std::uint32_t packed) {
    const auto byte = [&](int index) { return static_cast<std::uint8_t>(packed >> 8 * index); };
    return {.space = static_cast<Space>(byte(0)),
            .op = static_cast<AccessOp>(byte(1)),
            .bytes = byte(2),
            .matrices = byte(3)};
}

/// The general case. It is kept out of line, where its spills cost the common one nothing.
__device__ __noinline__ void countAnyAccess(AddressTable& table, std::uint64_t pc,
                                            std::int64_t address, std::uint32_t executed,
                                            std::uint32_t packedKind) {
    __builtin_assume(__isGlobal(&table));
    const AccessKind kind = unpack(packedKind);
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
    const unsigned long long hash = hashOf(warpOf(wholeWarp, address, space), siteKey(pc, space));
    const unsigned slot = (hash >> 32) % AddressTable::slotCount;
    const bool known = table.hashes[slot] == hash;
    if (known && laneId() == 0) {
        atomicAdd(&table.counts[slot], 1);
    }
    return known;
}

/// Follows the list of a graph's tables to that of the running node; null if it is not wanted.
__device__ __noinline__ AddressTable* tableOfGraphNode(AddressTable* table) {
    unsigned long long gridId = 0;
    asm("mov.u64 %0, %%gridid;" : "=l"(gridId));
    while (table && table->header.gridId != gridId) {
        table = table->header.earlierNode;
    }
    return table;
}

/// `userData` is the launch's table, or null in a launch that is not wanted.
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
    if (!blockIsCounted(table)) {
        return;
    }
    bool counted = false;
    if (participants(kind, executed) == wholeWarp) {
        counted = countKnownAccess(table, pc, address, kind.space);
    }
    if (!counted) {
        countAnyAccess(table, pc, address, executed, pack(kind));
    }
}

__device__ __forceinline__ bool writes(std::uint32_t flags) {
    return (flags & SANITIZER_MEMORY_DEVICE_FLAG_WRITE) != 0;
}

__device__ __forceinline__ AccessKind plainAccess(Space space, std::uint32_t bytes,
                                                  std::uint32_t flags) {
    const bool reads = (flags & SANITIZER_MEMORY_DEVICE_FLAG_READ) != 0;
    AccessOp op = AccessOp::Load;
    if (reads && writes(flags)) {
        op = AccessOp::Atomic;
    } else if (writes(flags)) {
        op = AccessOp::Store;
    }
    return {.space = space, .op = op, .bytes = static_cast<std::uint8_t>(bytes)};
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
    constexpr std::uint8_t bytesOfRow = 16;
    const AccessKind kind{.space = Space::Shared,
                          .op = writes(flags) ? AccessOp::MatrixStore : AccessOp::MatrixLoad,
                          .bytes = bytesOfRow,
                          .matrices = static_cast<std::uint8_t>(matrices)};
    count(userData, executed, pc, address, kind);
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
