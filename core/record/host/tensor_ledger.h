// Follows the blocks of PyTorch's allocator on one GPU, to say who held them when most was live.
#pragma once

#include "core/session/host_trace.h"

#include <unordered_map>

namespace wg {

/// Its memory follows the number of live blocks.
class TensorLedger {
public:
    struct Change {
        Nanoseconds time = 0;
        std::uint64_t address = 0;
        std::int64_t bytes = 0;              ///< Negative for a block that is given back.
        std::int64_t live = 0, reserved = 0; ///< The allocator's totals after it.
        HostOrigin origin;
    };

    /// In order. Changes may be missing, as in a pause: the totals give that away.
    void add(const Change& change);
    /// At the first of the highest. What was handed out unseen is held by the unknown origin.
    TensorPeak peak() const;

private:
    struct Block {
        std::int64_t bytes;
        HostOrigin origin;
        std::uint64_t number; ///< Of its change.
    };
    using Holders = std::map<HostOrigin, TensorHolder>;

    void countIfHeldAtPeak(const Block& block, Holders& holders) const;

    std::unordered_map<std::uint64_t, Block> blocks_; ///< By address.
    std::uint64_t changes_ = 0;
    std::int64_t live_ = 0;
    Change peak_;
    std::uint64_t numberOfPeak_ = 0;
    Holders goneSincePeak_;
};

} // namespace wg
