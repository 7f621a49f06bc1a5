#include "core/session/store/chunk.h"

#include "core/session/store/packing.h"
#include "core/session/trace.h"

#include <array>
#include <unordered_map>

namespace wg {
namespace {

constexpr const char* notAsIndexed = "its events are not what its index says";

/// The columns of a chunk. The last three are empty but for GPU work.
template <class Column>
struct EventColumns {
    static constexpr std::size_t count = 10;
    std::array<Column, count> all;
    Column &start = all[0], &duration = all[1], &payload = all[2], &series = all[3];
    Column &correlation = all[4], &id = all[5], &lanes = all[6];
    Column &callSeries = all[7], &callStart = all[8], &callDuration = all[9];
};

constexpr std::size_t totalsColumns = 6;

/// Both of an event's lanes fit one small number.
constexpr int laneBits = 4;
static_assert(EventRow::mostLanes <= 1 << laneBits);

void putCall(EventColumns<ColumnWriter>& columns, const Event& work) {
    columns.callSeries.put(static_cast<std::int32_t>(work.callSeries));
    if (work.call()) {
        columns.callStart.putChange(work.callTime.start);
        columns.callDuration.put(work.callTime.duration());
    }
}

void takeCall(EventColumns<ColumnReader>& columns, Event& work) {
    work.callSeries = static_cast<SeriesId>(columns.callSeries.take());
    if (work.callSeries != noSeries) {
        work.callTime.start = columns.callStart.takeChange();
        work.callTime.end = wrappingSum(work.callTime.start, columns.callDuration.take());
        sql::expect(isPossible(work.callTime), "a call has an impossible time");
    }
}

} // namespace

ChunkEntry ChunkEntry::of(std::span<const Event> events) {
    ChunkEntry entry{.count = static_cast<std::uint32_t>(events.size())};
    for (const auto& event : events) {
        entry.span.include(event.time());
        entry.lastStart = event.start;
        entry.ids.include(event.id);
        entry.correlations.include(event.correlation);
        entry.lanes |= 1U << event.lane;
        entry.namedLanes |= 1U << event.namedLane;
        entry.weight += Totals::of(event).weight();
        sql::expect(entry.weight < largestSum, absurdSums);
    }
    return entry;
}

std::string packEvents(std::span<const Event> events) {
    EventColumns<ColumnWriter> columns;
    for (const auto& event : events) {
        columns.start.putChange(event.start);
        columns.duration.put(event.duration());
        columns.payload.putChange(event.payload);
        columns.series.putChange(event.series);
        columns.correlation.putChange(event.correlation);
        columns.id.putChange(event.id);
        columns.lanes.put(event.namedLane << laneBits | event.lane);
        if (isGpuWork(event.kind)) {
            putCall(columns, event);
        }
    }
    return packColumns(columns.all);
}

std::vector<Event> unpackEvents(std::string_view blob, const ChunkEntry& entry, EventKind kind) {
    constexpr int laneMask = (1 << laneBits) - 1;
    EventColumns<ColumnReader> columns;
    const UnpackedColumns unpacked(blob, columns.count);
    for (std::size_t column = 0; column < columns.count; ++column) {
        columns.all[column] = unpacked.column(column);
    }

    std::vector<Event> events;
    events.reserve(entry.count);
    Nanoseconds latestStart = allTime.start;
    while (events.size() < entry.count) {
        Event& event = events.emplace_back();
        event.kind = kind;
        event.start = columns.start.takeChange();
        event.end = wrappingSum(event.start, columns.duration.take());
        event.payload = columns.payload.takeChange();
        event.series = static_cast<SeriesId>(columns.series.takeChange());
        event.correlation = static_cast<std::uint32_t>(columns.correlation.takeChange());
        event.id = static_cast<EventId>(columns.id.takeChange());
        const std::int64_t lanes = columns.lanes.take();
        event.lane = lanes & laneMask;
        event.namedLane = lanes >> laneBits & laneMask;
        if (isGpuWork(kind)) {
            takeCall(columns, event);
        }
        sql::expect(isPossible(event), "an event has an impossible time or size");
        sql::expect(latestStart <= event.start, notAsIndexed);
        latestStart = event.start;
    }
    sql::expect(ChunkEntry::of(events) == entry, notAsIndexed);
    return events;
}

std::string packTotals(std::span<const Event> events) {
    std::unordered_map<SeriesId, Totals> bySeries;
    for (const auto& event : events) {
        bySeries[event.series].include(Totals::of(event));
    }
    ChunkTotals sorted(bySeries.begin(), bySeries.end());
    std::ranges::sort(sorted, {}, &ChunkTotals::value_type::first);

    std::array<ColumnWriter, totalsColumns> columns;
    auto& [series, count, total, shortest, longest, amount] = columns;
    for (const auto& [id, totals] : sorted) {
        series.putChange(id);
        count.put(static_cast<std::int64_t>(totals.count));
        total.put(totals.total);
        shortest.put(totals.shortest);
        longest.put(totals.longest);
        amount.put(totals.amount);
    }
    return packColumns(columns);
}

ChunkTotals unpackTotals(std::string_view blob, const ChunkEntry& entry) {
    const UnpackedColumns unpacked(blob, totalsColumns);
    std::array<ColumnReader, totalsColumns> columns;
    for (std::size_t column = 0; column < totalsColumns; ++column) {
        columns[column] = unpacked.column(column);
    }
    auto& [series, count, total, shortest, longest, amount] = columns;

    ChunkTotals bySeries;
    std::uint64_t eventsLeft = entry.count;
    std::int64_t weightLeft = entry.weight;
    while (eventsLeft > 0) {
        const Totals totals{.count = static_cast<std::uint64_t>(count.take()),
                            .total = total.take(),
                            .shortest = shortest.take(),
                            .longest = longest.take(),
                            .amount = amount.take()};
        sql::expect(totals.isPossible() && totals.count > 0 && totals.count <= eventsLeft &&
                        totals.weight() <= weightLeft,
                    notAsIndexed);
        eventsLeft -= totals.count;
        weightLeft -= totals.weight();
        bySeries.emplace_back(static_cast<SeriesId>(series.takeChange()), totals);
    }
    sql::expect(weightLeft == 0, notAsIndexed);
    return bySeries;
}

} // namespace wg
