#pragma once

#include "core/session/trace.h"
#include "core/timeline/range_tree.h"

#include <algorithm>

namespace wg {

/// What an event adds to the memory that is in use on its device.
inline std::int64_t memoryChange(const Trace& trace, const Event& event) {
    const EventKind kind = trace.kindOf(event);
    return kind == EventKind::Allocation ? event.value
           : kind == EventKind::Release  ? -event.value
                                         : 0;
}

/// The bytes that one process has allocated on one device, over time. Each question costs O(log
/// allocations).
class MemoryLevel {
public:
    /// `changes` are in time order.
    MemoryLevel(const Trace& trace, std::span<const EventIndex> changes) {
        std::vector<double> levels{0};
        for (const auto index : changes) {
            times_.push_back(trace.events[index].start);
            levels.push_back(levels.back() +
                             static_cast<double>(memoryChange(trace, trace.events[index])));
        }
        levels_ = Levels(levels);
    }

    /// Both ends count.
    double peakBetween(Nanoseconds from, Nanoseconds to) const {
        return levels_.over(stepAt(from), stepAt(to) + 1);
    }
    double peak() const { return levels_.over(0, times_.size() + 1); }

private:
    struct Larger {
        double operator()(double a, double b) const { return std::max(a, b); }
    };
    using Levels = RangeTree<double, Larger{}>;

    std::size_t stepAt(Nanoseconds time) const {
        return std::ranges::upper_bound(times_, time) - times_.begin();
    }

    std::vector<Nanoseconds> times_;
    Levels levels_;
};

} // namespace wg
