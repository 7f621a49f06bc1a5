#include "core/record/host/tensor_ledger.h"

#include <algorithm>

namespace wg {

void TensorLedger::add(const Change& change) {
    ++changes_;
    const bool hasMissedChanges = change.live - live_ != change.bytes;
    if (hasMissedChanges) {
        for (const auto& [address, block] : blocks_) {
            countIfHeldAtPeak(block, goneSincePeak_);
        }
        blocks_.clear();
    }
    live_ = change.live;

    if (const auto given = blocks_.extract(change.address)) {
        countIfHeldAtPeak(given.mapped(), goneSincePeak_);
    }
    if (change.bytes > 0) {
        blocks_[change.address] = {change.bytes, change.origin, changes_};
    }
    if (change.live > peak_.live) {
        peak_ = change;
        numberOfPeak_ = changes_;
        goneSincePeak_.clear();
    }
}

void TensorLedger::countIfHeldAtPeak(const Block& block, Holders& holders) const {
    if (block.number <= numberOfPeak_) {
        TensorHolder& holder = holders[block.origin];
        holder.origin = block.origin;
        holder.bytes += block.bytes;
        ++holder.blocks;
    }
}

TensorPeak TensorLedger::peak() const {
    Holders holders = goneSincePeak_;
    for (const auto& [address, block] : blocks_) {
        countIfHeldAtPeak(block, holders);
    }
    std::int64_t unseen = peak_.live;
    for (const auto& [origin, holder] : holders) {
        unseen -= holder.bytes;
    }
    if (unseen > 0) {
        holders[{}].bytes += unseen;
    }
    TensorPeak peak{.time = peak_.time, .reserved = peak_.reserved};
    for (const auto& [origin, holder] : holders) {
        peak.holders.push_back(holder);
    }
    return peak;
}

} // namespace wg
