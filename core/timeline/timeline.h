// The rows of the timeline: each process's threads, then its devices.
#pragma once

#include "core/timeline/lane.h"
#include "core/timeline/memory_level.h"

namespace wg {

struct Interval {
    Nanoseconds start = 0, end = 0;
    Nanoseconds duration() const { return end - start; }
};

struct TimelineRow {
    std::string label;
    int level = 0;           ///< A row without lanes is a heading for the deeper rows after it.
    std::vector<Lane> lanes; ///< Several where events overlap.
    std::optional<MemoryLevel> memory; ///< On the row of allocations.
};

struct Timeline {
    std::vector<TimelineRow> rows;
    Interval whole; ///< Of all events.
    Interval
        gpuWork; ///< From the first kernel, copy or memset to the last; `whole` if there is none.
};

/// O(events × log events). The trace's events must stay where they are.
Timeline buildTimeline(const Trace& trace);

/// The GPU work that an API call started, or the call that started a piece of GPU work. O(events).
std::vector<EventIndex> correlatedEvents(const Trace& trace, EventIndex index);

/// The next or previous event in time whose name contains `text`, in any case, wrapping around.
/// O(events).
std::optional<EventIndex> findEvent(const Trace& trace, std::string_view text,
                                    std::optional<EventIndex> from, bool forwards);

/// A trace without events, whose series sum up only what lies within the interval. An event that
/// reaches past an end counts with its part inside. O(events).
Trace summarizeInterval(const Trace& trace, Interval interval);

/// The short name of a kernel, "Copy HtoD", or the name of anything else.
std::string labelOf(const Series& series);

} // namespace wg
