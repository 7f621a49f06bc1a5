// Sorts more records than fit in memory, as a merge sort on disk does: each batch is sorted and put
// in a spool on a second thread, and drain() merges the batches. It holds two batches, and a block
// of each batch that overlaps the place that the merge has reached.
#pragma once

#include "core/session/store/merger.h"
#include "core/session/write/spool.h"
#include "core/session/write/spooled_block.h"

#include <array>
#include <bit>
#include <future>
#include <numeric>
#include <span>
#include <utility>

namespace wg {

/// `Order` is a comparison with a static member `leadingKey(record)`: a number which, where it
/// differs, decides the order alone.
template <class Record, class Order>
class Sorter {
public:
    /// For `beside`, see Spool.
    explicit Sorter(fs::path beside) : beside_(std::move(beside)) {}

    void add(const Record& record) {
        filling_.push_back(record);
        if (filling_.size() == batchSize) {
            spillInBackground();
        }
    }

    /// All that was added, in order. Nothing may be added afterwards, and the sorter must outlive
    /// the result.
    Merger<Record, Order> drain() {
        finishSpilling();
        spilling_ = {};
        Merger<Record, Order> merger;
        for (const Batch& batch : batches_) {
            merger.add(sourceOf(batch));
        }
        auto last = std::make_shared<std::vector<Record>>();
        last->reserve(filling_.size());
        for (const Key& key : sortedKeys(filling_)) {
            last->push_back(filling_[key.index]);
        }
        filling_ = {};
        merger.add(
            [block = Block<Record>(last)]() mutable { return std::exchange(block, nullptr); });
        if (batches_.empty()) {
            return merger;
        }
        Merger<Record, Order> ahead;
        ahead.add(
            [reader = std::make_shared<ReadAhead>(std::move(merger))] { return reader->next(); });
        return ahead;
    }

private:
    /// Merges on a second thread, one block ahead of whoever takes the records.
    class ReadAhead {
    public:
        explicit ReadAhead(Merger<Record, Order> merger) : merger_(std::move(merger)) { start(); }

        Block<Record> next() {
            Block<Record> block = coming_.get();
            if (block->empty()) {
                return nullptr;
            }
            start();
            return block;
        }

    private:
        void start() {
            coming_ = std::async(std::launch::async, [this]() -> Block<Record> {
                constexpr std::size_t recordsAtOnce = 1 << 14;
                auto records = std::make_shared<std::vector<Record>>();
                records->reserve(recordsAtOnce);
                for (; !merger_.empty() && records->size() < recordsAtOnce; merger_.pop()) {
                    records->push_back(merger_.front());
                }
                return records;
            });
        }

        Merger<Record, Order> merger_;
        std::future<Block<Record>> coming_; ///< Last, so that it is waited for first.
    };

    static constexpr std::size_t batchSize = 1 << 17, blockSize = 1 << 10;

    struct Key {
        std::uint64_t leading;
        std::uint32_t index;
    };
    struct Batch {
        Record first;                      ///< Lets the merge put off reading the rest.
        std::vector<Spool::Extent> blocks; ///< Of all records but the first.
    };

    /// A radix sort by the leading key, several times faster than comparing.
    static void sortByLeadingKey(std::vector<Key>& keys, std::uint64_t largest) {
        constexpr int digitBits = 11;
        constexpr std::uint64_t digitMask = (1 << digitBits) - 1;
        std::vector<Key> sorted(keys.size());
        for (int shift = 0; shift < static_cast<int>(std::bit_width(largest)); shift += digitBits) {
            std::array<std::uint32_t, digitMask + 1> places{};
            for (const Key& key : keys) {
                ++places[key.leading >> shift & digitMask];
            }
            std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
            for (const Key& key : keys) {
                sorted[places[key.leading >> shift & digitMask]++] = key;
            }
            keys.swap(sorted);
        }
    }

    static std::vector<Key> sortedKeys(const std::vector<Record>& records) {
        std::int64_t least = INT64_MAX;
        for (const Record& record : records) {
            least = std::min<std::int64_t>(least, Order::leadingKey(record));
        }
        std::vector<Key> keys;
        keys.reserve(records.size());
        std::uint64_t largest = 0;
        for (const Record& record : records) {
            const auto leading = static_cast<std::uint64_t>(Order::leadingKey(record) - least);
            keys.push_back({leading, static_cast<std::uint32_t>(keys.size())});
            largest = std::max(largest, leading);
        }
        sortByLeadingKey(keys, largest);

        const auto comesBefore = [&](const Key& a, const Key& b) {
            return Order{}(records[a.index], records[b.index]);
        };
        for (auto first = keys.begin(); first != keys.end();) {
            const auto differs = [&](const Key& key) { return key.leading != first->leading; };
            const auto last = std::find_if(first + 1, keys.end(), differs);
            if (!std::is_sorted(first, last, comesBefore)) {
                std::sort(first, last, comesBefore);
            }
            first = last;
        }
        return keys;
    }

    void spill(const std::vector<Record>& records) {
        const std::vector<Key> keys = sortedKeys(records);
        Batch batch{.first = records[keys.front().index]};
        for (std::span rest = std::span(keys).subspan(1); !rest.empty();) {
            const auto block = rest.first(std::min(blockSize, rest.size()));
            rest = rest.subspan(block.size());
            SpooledBlock<Record> bytes(block.size());
            for (const Key& key : block) {
                bytes.add(records[key.index]);
            }
            batch.blocks.push_back(spool_->append(bytes.bytes()));
        }
        batches_.push_back(std::move(batch));
    }

    Block<Record> readBlock(Spool::Extent extent) const {
        auto records = std::make_shared<std::vector<Record>>();
        records->reserve(blockSize);
        SpooledBlock<Record>::unpack(spool_->read(extent), *records);
        return records;
    }

    typename Merger<Record, Order>::Source sourceOf(const Batch& batch) const {
        return [this, &batch, given = std::size_t{0}]() mutable -> Block<Record> {
            const std::size_t step = given++;
            if (step == 0) {
                return std::make_shared<std::vector<Record>>(1, batch.first);
            }
            if (step > batch.blocks.size()) {
                return nullptr;
            }
            return readBlock(batch.blocks[step - 1]);
        };
    }

    void finishSpilling() {
        if (spiller_.valid()) {
            spiller_.get();
        }
    }

    void spillInBackground() {
        finishSpilling();
        if (!spool_) {
            spool_ = std::make_unique<Spool>(beside_);
        }
        filling_.swap(spilling_);
        filling_.clear();
        spiller_ = std::async(std::launch::async, [this] { spill(spilling_); });
    }

    fs::path beside_;
    std::vector<Record> filling_;
    // The second thread has these to itself until `spiller_` is done.
    std::vector<Record> spilling_;
    std::unique_ptr<Spool> spool_;
    std::vector<Batch> batches_;
    std::future<void> spiller_; ///< Last, so that it is waited for before the rest is destroyed.
};

} // namespace wg
