// The memory that goes with its context. CUPTI records no release for what a program still holds
// when a context is destroyed, as by cudaDeviceReset, so the memory in use would only ever grow.
#pragma once

#include "core/base/vocabulary.h"

#include <map>
#include <mutex>
#include <vector>

namespace wg::collector {

/// Records arrive late and out of order, and a new context gets its predecessor's addresses. So
/// changes are gathered, and replayed by their times once no earlier one can come. Safe to call
/// from any thread. Its memory follows the allocations that are alive, and the changes not yet
/// replayed.
class ContextMemory {
public:
    struct Block {
        std::uint64_t address = 0;
        std::uint64_t bytes = 0;
        std::uint32_t device = 0;
        std::uint32_t context = 0; ///< CUPTI's number for it.
    };

    /// A block that was alive when its context was destroyed.
    struct Release {
        Nanoseconds time;
        Block block;
    };

    void allocate(Nanoseconds time, const Block& block) { note({time, Change::Allocates, block}); }
    void release(Nanoseconds time, const Block& block) { note({time, Change::Releases, block}); }
    void destroyContext(Nanoseconds time, std::uint32_t context) {
        note({time, Change::DestroysContext, {.context = context}});
    }

    /// Replays the changes before `time`, all of which must have been told by now.
    std::vector<Release> settleBefore(Nanoseconds time);

private:
    struct Change {
        enum Kind { Allocates, Releases, DestroysContext };
        Nanoseconds time;
        Kind kind;
        Block block;
    };

    void note(const Change& change);
    void replay(const Change& change, std::vector<Release>& releases);

    std::mutex mutex_;
    std::vector<Change> unsettled_;
    std::map<std::uint64_t, Block> alive_; ///< By address, which no two devices share.
};

} // namespace wg::collector
