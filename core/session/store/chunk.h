// A chunk is the unit in which events are stored and read: a few thousand events of one kind on
// one track, in order. This file has its entry in the index, and the formats of its two blobs.
#pragma once

#include "core/session/event.h"

#include <span>
#include <string>
#include <vector>

namespace wg {

/// Enough that the index of a hundred million events is read in milliseconds, and few enough that
/// one chunk is unpacked in a fraction of one.
inline constexpr std::size_t eventsInAChunk = 8192;

/// The smallest and the largest of some ids or correlations.
struct NumberRange {
    std::uint32_t lowest = UINT32_MAX, highest = 0;

    bool holds(std::uint32_t number) const { return lowest <= number && number <= highest; }
    void include(std::uint32_t number) {
        lowest = std::min(lowest, number);
        highest = std::max(highest, number);
    }
    bool operator==(const NumberRange&) const = default;
};

/// What is known of a chunk without reading it. It lets a query pass over most chunks.
struct ChunkEntry {
    std::uint32_t count = 0;
    Interval span = noTime; ///< From the first start to the last end.
    Nanoseconds lastStart = 0;
    NumberRange ids, correlations;
    std::uint32_t lanes = 0, namedLanes = 0; ///< A bit for each lane that has an event.
    std::int64_t weight = 0;                 ///< As in Totals.

    /// The events are possible and in order. Throws a sql::Failure if they add up to too much.
    static ChunkEntry of(std::span<const Event> events);
    bool operator==(const ChunkEntry&) const = default;
};

/// Calls `visit` with the members, in the order of their columns.
template <class Entry, class Visit>
void withChunkColumns(Entry& e, Visit visit) {
    visit(e.count, e.span.start, e.span.end, e.lastStart, e.ids.lowest, e.ids.highest,
          e.correlations.lowest, e.correlations.highest, e.lanes, e.namedLanes, e.weight);
}

std::string packEvents(std::span<const Event> events);
/// Throws a sql::Failure unless the events are possible, in order, and as the entry says.
std::vector<Event> unpackEvents(std::string_view blob, const ChunkEntry& entry, EventKind kind);

/// A chunk's events, added up by series. They stand in for the events where a question covers the
/// whole chunk, and tell a search which chunks to leave out.
using ChunkTotals = std::vector<std::pair<SeriesId, Totals>>;

std::string packTotals(std::span<const Event> events);
/// Throws a sql::Failure unless they add up to what the entry says.
ChunkTotals unpackTotals(std::string_view blob, const ChunkEntry& entry);

inline constexpr const char* absurdSums =
    "its events add up to more time or bytes than there can be";

} // namespace wg
