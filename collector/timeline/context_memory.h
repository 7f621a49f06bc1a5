// Turns CUPTI's memory records into allocations and releases that add up to the memory in use.
// CUPTI 13.0 was seen to record:
//
// - no release for what a device's last context holds when it is destroyed, as by cudaDeviceReset,
//   except for arrays, whose releases come after the context's end;
// - each allocation once for every context on its device, and a release for some of those.
#pragma once

#include "core/base/vocabulary.h"

#include <map>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

namespace wg::collector {

/// Records arrive late and out of order, and a new context gets its predecessor's addresses. So
/// changes are gathered, and replayed by their times once no earlier one can come. Safe to call
/// from any thread. Its memory follows the blocks that the program has not freed, and the changes
/// not yet replayed.
class ContextMemory {
public:
    /// The context of a block from a pool, which belongs to the device and outlives contexts.
    static constexpr std::uint32_t noContext = UINT32_MAX;

    struct Block {
        std::uint64_t address = 0;
        std::uint64_t bytes = 0;
        std::uint32_t device = 0;
        std::uint32_t context = noContext; ///< CUPTI's number for it.
    };

    struct Change {
        enum Kind { Allocates, Releases, DestroysContext };
        Kind kind;
        Nanoseconds time;
        Block block;                   ///< Of a context's end, only `context`.
        std::uint32_t correlation = 0; ///< Of the call that made it, if any.
    };

    void note(const Change& change);

    /// Replays the changes before `time`, all of which should have been noted by now. Returns the
    /// allocations and releases that really happened.
    std::vector<Change> settleBefore(Nanoseconds time);

private:
    void allocate(const Change& change, std::vector<Change>& real);
    void release(const Change& change, std::vector<Change>& real);
    void destroyContext(const Change& change, std::vector<Change>& real);

    std::mutex mutex_;
    std::vector<Change> unsettled_;
    /// By address, which no two devices share. Each counts under the first context that reported
    /// it.
    std::map<std::uint64_t, Block> alive_;
    /// The contexts and addresses for which a release, if one comes, frees nothing.
    std::set<std::pair<std::uint32_t, std::uint64_t>> uncounted_;
};

} // namespace wg::collector
