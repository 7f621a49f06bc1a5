// Merges sorted sequences that are read block by block, holding one block of each. A record costs
// O(log sequences), and O(1) while one sequence keeps the lead.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <vector>

namespace wg {

template <class Record>
using Block = std::shared_ptr<const std::vector<Record>>;

template <class Record, class Before>
class Merger {
public:
    /// Gives the next block of its sequence, which may be empty, or null at the end.
    using Source = std::function<Block<Record>()>;

    void add(Source source) {
        Cursor cursor{.input = std::make_unique<Input>(std::move(source))};
        if (refill(cursor)) {
            heap_.push_back(std::move(cursor));
            std::ranges::push_heap(heap_, isLater);
        }
    }

    bool empty() const { return heap_.empty(); }
    /// It stays where it is until the next pop().
    const Record& front() const { return *heap_.front().at; }

    void pop() {
        Cursor& first = heap_.front();
        ++first.at;
        if (first.at != first.end || refill(first)) {
            sinkFirst();
            return;
        }
        std::swap(first, heap_.back());
        heap_.pop_back();
        sinkFirst();
    }

private:
    struct Input {
        explicit Input(Source from) : source(std::move(from)) {}
        Source source;
        Block<Record> block;
    };
    struct Cursor {
        const Record* at = nullptr;
        const Record* end = nullptr;
        std::unique_ptr<Input> input;
    };

    static bool isLater(const Cursor& a, const Cursor& b) { return Before{}(*b.at, *a.at); }

    /// Whether there is another record.
    static bool refill(Cursor& cursor) {
        Block<Record>& block = cursor.input->block;
        do {
            block = cursor.input->source();
        } while (block && block->empty());
        if (!block) {
            return false;
        }
        cursor.at = block->data();
        cursor.end = block->data() + block->size();
        return true;
    }

    /// The standard library can only pop and push, which takes twice the comparisons at best.
    void sinkFirst() {
        for (std::size_t parent = 0, child = 1; child < heap_.size(); child = 2 * parent + 1) {
            if (child + 1 < heap_.size() && isLater(heap_[child], heap_[child + 1])) {
                ++child;
            }
            if (!isLater(heap_[parent], heap_[child])) {
                return;
            }
            std::swap(heap_[parent], heap_[child]);
            parent = child;
        }
    }

    std::vector<Cursor> heap_;
};

} // namespace wg
