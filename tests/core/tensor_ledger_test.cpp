#include "core/record/host/tensor_ledger.h"

#include <gtest/gtest.h>

#include <random>

namespace wg {
namespace {

using BytesByStack = std::map<HostStackId, std::int64_t>;

BytesByStack heldAt(const TensorPeak& peak) {
    BytesByStack held;
    for (const TensorHolder& holder : peak.holders) {
        held[holder.origin.stack] += holder.bytes;
    }
    return held;
}

TEST(TensorLedger, AgreesWithACopyOfAllBlocksAtEachNewPeak) {
    std::mt19937 random(7); // NOLINT(cert-msc32-c,cert-msc51-cpp): the same in every run
    for (int round = 0; round < 50; ++round) {
        TensorLedger ledger;
        std::map<std::uint64_t, std::pair<HostStackId, std::int64_t>> blocks;
        std::int64_t live = 0;
        std::int64_t most = 0;
        Nanoseconds timeOfMost = 0;
        BytesByStack expected;
        for (Nanoseconds time = 1; time < 300; ++time) {
            const std::uint64_t address = random() % 20;
            TensorLedger::Change change{.time = time, .address = address};
            if (const auto given = blocks.extract(address)) {
                change.bytes = -given.mapped().second;
            } else {
                change.bytes = 512 * static_cast<std::int64_t>(1 + random() % 9);
                change.origin.stack = 1 + random() % 4;
                blocks[address] = {change.origin.stack, change.bytes};
            }
            live += change.bytes;
            change.live = live;
            ledger.add(change);
            if (live > most) {
                most = live;
                timeOfMost = time;
                expected.clear();
                for (const auto& [at, block] : blocks) {
                    expected[block.first] += block.second;
                }
            }
        }
        EXPECT_EQ(heldAt(ledger.peak()), expected);
        EXPECT_EQ(ledger.peak().time, timeOfMost);
    }
}

TEST(TensorLedger, BlamesNoLineForWhatItDidNotSee) {
    TensorLedger ledger;
    ledger.add({.time = 1, .address = 1, .bytes = 100, .live = 1100, .origin = {.stack = 1}});
    EXPECT_EQ(heldAt(ledger.peak()), (BytesByStack{{0, 1000}, {1, 100}}));

    // In a pause that block may have gone back, so it no longer counts for its line.
    ledger.add({.time = 9, .address = 2, .bytes = 50, .live = 3000, .origin = {.stack = 2}});
    EXPECT_EQ(heldAt(ledger.peak()), (BytesByStack{{0, 2950}, {2, 50}}));
}

} // namespace
} // namespace wg
