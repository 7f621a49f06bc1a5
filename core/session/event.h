// One thing that happened at a time: a launch, a copy, a call, a range, a counter's value.
// What it has in common with others of its name and shape is in its Series (trace.h).
#pragma once

#include "core/base/vocabulary.h"

#include <algorithm>
#include <optional>
#include <tuple>
#include <vector>

namespace wg {

/// Two years. No start or duration reaches it.
inline constexpr Nanoseconds longestSession = Nanoseconds{1} << 56;

struct Interval {
    Nanoseconds start = 0, end = 0;

    constexpr Nanoseconds duration() const { return end - start; }
    /// Whether they have an instant in common. Both ends count.
    constexpr bool touches(Interval other) const {
        return start <= other.end && other.start <= end;
    }
    /// Grows to hold `other` as well.
    constexpr void include(Interval other) {
        start = std::min(start, other.start);
        end = std::max(end, other.end);
    }
    bool operator==(const Interval&) const = default;
};

/// The time that two intervals have in common.
constexpr Nanoseconds overlap(Interval a, Interval b) {
    return std::max<Nanoseconds>(0, std::min(a.end, b.end) - std::max(a.start, b.start));
}

/// The same for `parts` together, which are disjoint and in order.
inline Nanoseconds overlap(const std::vector<Interval>& parts, Interval interval) {
    Nanoseconds total = 0;
    for (auto part = std::ranges::upper_bound(parts, interval.start, {}, &Interval::end);
         part != parts.end() && part->start < interval.end; ++part) {
        total += overlap(*part, interval);
    }
    return total;
}

/// The time that any of them covers, as intervals that are disjoint and in order.
inline std::vector<Interval> unionOf(std::vector<Interval> intervals) {
    std::ranges::sort(intervals, {}, &Interval::start);
    std::vector<Interval> disjoint;
    for (const Interval interval : intervals) {
        if (!disjoint.empty() && disjoint.back().touches(interval)) {
            disjoint.back().include(interval);
        } else {
            disjoint.push_back(interval);
        }
    }
    return disjoint;
}

/// Holds every possible event.
inline constexpr Interval allTime{-2 * longestSession, 2 * longestSession};
/// Holds nothing, and is where Interval::include() starts from.
inline constexpr Interval noTime{allTime.end, allTime.start};

/// Names one event of a session for good. A launch's is its LaunchId. All others count on from
/// `otherEventIds`, in the order in which they were recorded.
using EventId = std::uint32_t;
inline constexpr EventId otherEventIds = EventId{1} << 31;

/// An index into Trace::series.
using SeriesId = std::uint32_t;
inline constexpr SeriesId noSeries = UINT32_MAX;

constexpr bool isCall(EventKind kind) {
    return kind == EventKind::RuntimeCall || kind == EventKind::DriverCall;
}
constexpr bool isGpuWork(EventKind kind) {
    return kind == EventKind::Kernel || kind == EventKind::Copy || kind == EventKind::Memset;
}
constexpr bool isFromSampler(EventKind kind) {
    return kind == EventKind::Sampled || kind == EventKind::Collection;
}
constexpr bool hasBytes(EventKind kind) {
    return kind == EventKind::Copy || kind == EventKind::Memset || kind == EventKind::Migration ||
           kind == EventKind::Allocation || kind == EventKind::Release;
}
/// Whether the payloads of such events are quantities, which can be added up.
constexpr bool hasAmount(EventKind kind) {
    return kind != EventKind::Kernel && kind != EventKind::Counter && !isCall(kind);
}

/// The API call that started a piece of GPU work.
struct Call {
    Interval time;
    SeriesId series = 0;
};

struct Event {
    Nanoseconds start = 0, end = 0;
    /// The one number that an event of this kind carries. Only code that stores, imports or exports
    /// events uses it as it is; all else asks for the typed field below.
    std::int64_t payload = 0;
    SeriesId series = 0;
    /// Within a process, shared by an API call and the work that it started. 0 if there is none.
    std::uint32_t correlation = 0;

    // The rest is filled in by the TraceWriter.
    EventId id = 0;
    EventKind kind = EventKind::Kernel;
    Interval callTime;
    SeriesId callSeries = noSeries;
    /// Events of a row that overlap lie in different lanes. These are the event's lanes in its
    /// series' `row` and `namedRow`.
    std::uint16_t lane = 0, namedLane = 0;

    Nanoseconds duration() const { return end - start; }
    Interval time() const { return {start, end}; }
    bool isLaunch() const { return kind == EventKind::Kernel; }

    // The typed fields. Each is 0, or empty, in an event of another kind.

    /// Of a copy, a memset, a migration, an allocation or a release.
    std::int64_t bytes() const { return payloadIf(hasBytes(kind)); }
    /// What an API call returned: 0 for success.
    int result() const { return static_cast<int>(payloadIf(isCall(kind))); }
    /// In a group of page faults.
    std::int64_t faults() const { return payloadIf(kind == EventKind::PageFault); }
    /// The launch calls that were made during a pause.
    std::int64_t leftOutLaunches() const { return payloadIf(kind == EventKind::Pause); }
    /// The kernels, copies and memsets in a graph launch or in a range on the GPU.
    std::int64_t pieces() const {
        return payloadIf(kind == EventKind::GpuRange || kind == EventKind::GraphLaunch);
    }
    /// The value that a counter has from this event's start to its end.
    std::int64_t level() const { return payloadIf(kind == EventKind::Counter); }

    /// The node of a graph that a launch ran as.
    std::optional<std::int64_t> graphNode() const {
        if (!isLaunch() || payload == 0) {
            return std::nullopt;
        }
        return payload;
    }

    /// Empty if this is no GPU work, or if its call was not recorded.
    std::optional<Call> call() const {
        if (callSeries == noSeries) {
            return std::nullopt;
        }
        return Call{callTime, callSeries};
    }

    bool operator==(const Event&) const = default;

private:
    std::int64_t payloadIf(bool applies) const { return applies ? payload : 0; }
};

/// The order in which a session holds its events: by start, and a range before those inside it.
struct StartsBefore {
    static Nanoseconds leadingKey(const Event& event) { return event.start; }
    bool operator()(const Event& a, const Event& b) const {
        if (a.start != b.start) {
            return a.start < b.start;
        }
        return std::tie(b.end, a.id) < std::tie(a.end, b.id);
    }
};

/// The durations and amounts of a session's events add up to less, so that no sum can overflow.
inline constexpr std::int64_t largestSum = std::int64_t{1} << 62;

constexpr bool isPossible(Interval time) {
    return time.start > -longestSession && time.start < longestSession && time.end >= time.start &&
           time.end < time.start + longestSession;
}

/// Whether it could have happened. Sessions hold no other, so that arithmetic on events cannot
/// overflow.
inline bool isPossible(const Event& event) {
    constexpr std::int64_t largestAmount = std::int64_t{1} << 48;
    if (!isPossible(event.time())) {
        return false;
    }
    if (event.isLaunch()) {
        return true;
    }
    if (event.kind == EventKind::Counter) {
        return event.payload > -largestSum && event.payload < largestSum;
    }
    const std::int64_t least = isCall(event.kind) ? INT32_MIN : 0;
    return event.payload >= least && event.payload < largestAmount;
}

/// The sum of some events of one series.
struct Totals {
    std::uint64_t count = 0;
    Nanoseconds total = 0, shortest = 0, longest = 0;
    std::int64_t amount = 0; ///< Of their payloads, where hasAmount() says that they add up.

    static Totals of(const Event& event) {
        return {.count = 1,
                .total = event.duration(),
                .shortest = event.duration(),
                .longest = event.duration(),
                .amount = hasAmount(event.kind) ? event.payload : 0};
    }

    void include(const Totals& other) {
        shortest = count == 0 ? other.shortest : std::min(shortest, other.shortest);
        longest = std::max(longest, other.longest);
        count += other.count;
        total += other.total;
        amount += other.amount;
    }

    /// What these events take of `largestSum`.
    std::int64_t weight() const { return total + amount; }

    /// For totals that come from a file.
    bool isPossible() const {
        return count < otherEventIds && shortest >= 0 && shortest <= longest && longest <= total &&
               total < largestSum && amount >= 0 && amount < largestSum;
    }
};

} // namespace wg
