#pragma once

#include <vector>

namespace wg {

/// Combines any run of values in O(log n). `Combine` must not care about order, and Value{} must
/// change nothing.
template <class Value, auto Combine>
class RangeTree {
public:
    explicit RangeTree(const std::vector<Value>& values = {})
        : size_(values.size()), nodes_(size_) {
        nodes_.insert(nodes_.end(), values.begin(), values.end());
        for (std::size_t i = size_; i-- > 1;) {
            nodes_[i] = Combine(nodes_[2 * i], nodes_[2 * i + 1]);
        }
    }

    Value over(std::size_t first, std::size_t end) const {
        Value result{};
        for (first += size_, end += size_; first < end; first /= 2, end /= 2) {
            if (first % 2 != 0) {
                result = Combine(result, nodes_[first++]);
            }
            if (end % 2 != 0) {
                result = Combine(result, nodes_[--end]);
            }
        }
        return result;
    }

private:
    std::size_t size_;
    std::vector<Value> nodes_;
};

} // namespace wg
