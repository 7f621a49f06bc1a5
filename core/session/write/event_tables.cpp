#include "core/session/write/event_tables.h"

#include <utility>

namespace wg {
namespace {

constexpr std::size_t eventsInABatch = 1 << 16;

/// With a great many tracks, chunks are closed before they are full. That keeps the writer's memory
/// flat, and also that of a reader, who needs a chunk of each track at once.
constexpr std::size_t mostEventsInOpenChunks = 1 << 20;

} // namespace

EventTables::RowTable::RowTable(sql::Database& database, std::string_view table)
    : many_(database, table, rowsAtOnce), one_(database, table) {}

/// Given no id, SQLite takes the next and appends the row. Given one, it first searches for it,
/// which takes a third of its time.
void EventTables::RowTable::bindRow(sql::Inserter& inserter, std::span<const std::int64_t> row) {
    const std::int64_t id = row.front();
    inserter.bind(id == highestId_ + 1 ? std::nullopt : std::optional(id));
    highestId_ = std::max(highestId_, id);
    for (const std::int64_t value : row.subspan(1)) {
        inserter.bind(value);
    }
}

void EventTables::RowTable::insert(std::span<const std::int64_t> values) {
    const std::size_t columns = one_.valueCount();
    while (!values.empty()) {
        const bool areMany = values.size() >= rowsAtOnce * columns;
        sql::Inserter& inserter = areMany ? many_ : one_;
        for (int rows = areMany ? rowsAtOnce : 1; rows > 0; --rows) {
            bindRow(inserter, values.first(columns));
            values = values.subspan(columns);
        }
        inserter.run();
    }
}

EventTables::EventTables(sql::Database& database, const Trace& trace)
    : trace_(trace), launches_(database, "launches"), copies_(database, "copies"),
      chunks_(database, "chunks"), chunkEvents_(database, "chunk_events"),
      chunkTotals_(database, "chunk_totals") {}

void EventTables::addRow(const Event& launchOrCopy) {
    const Event& event = launchOrCopy;
    if (event.isLaunch()) {
        batch_.launches.insert(batch_.launches.end(),
                               {event.id, event.series, event.start, event.duration()});
    } else {
        batch_.copies.insert(batch_.copies.end(), {event.id - otherEventIds, event.series,
                                                   event.start, event.duration(), event.bytes()});
    }
    ++batch_.events;
    handOverIfFull();
}

std::vector<Event>& EventTables::openChunkOf(SeriesId series) {
    while (openChunkOfSeries_.size() <= series) {
        const Series& next = trace_.series[openChunkOfSeries_.size()];
        openChunkOfSeries_.push_back(&openChunks_[{next.track, next.kind}]);
    }
    return *openChunkOfSeries_[series];
}

void EventTables::addToChunk(const Event& event) {
    auto& chunk = openChunkOf(event.series);
    chunk.push_back(event);
    ++eventsInOpenChunks_;
    if (chunk.size() == eventsInAChunk) {
        close(chunk);
        chunk.reserve(eventsInAChunk); // a track that fills one mostly fills the next
    } else if (eventsInOpenChunks_ == mostEventsInOpenChunks) {
        closeAll();
    }
}

void EventTables::close(std::vector<Event>& chunk) {
    const std::uint32_t track = trace_.seriesOf(chunk.front()).track;
    batch_.events += chunk.size();
    eventsInOpenChunks_ -= chunk.size();
    batch_.chunks.push_back({track, std::exchange(chunk, {})});
    handOverIfFull();
}

void EventTables::closeAll() {
    for (auto& [place, chunk] : openChunks_) {
        if (!chunk.empty()) {
            close(chunk);
        }
    }
}

void EventTables::handOverIfFull() {
    if (batch_.events >= eventsInABatch) {
        handOver();
    }
}

void EventTables::handOver() {
    if (inserting_.valid()) {
        inserting_.get();
    }
    inserting_ = std::async(std::launch::async,
                            [this, batch = std::exchange(batch_, {})] { insert(batch); });
}

void EventTables::insert(const Batch& batch) {
    launches_.insert(batch.launches);
    copies_.insert(batch.copies);
    for (const auto& chunk : batch.chunks) {
        const std::int64_t id = ++chunkCount_;
        const ChunkEntry entry = ChunkEntry::of(chunk.events);
        withChunkColumns(entry, [&](auto... columns) {
            chunks_(id, chunk.track, chunk.events.front().kind, columns...);
        });
        chunkEvents_(id, sql::Blob{packEvents(chunk.events)});
        chunkTotals_(id, sql::Blob{packTotals(chunk.events)});
    }
}

void EventTables::finish() {
    closeAll();
    handOver();
    inserting_.get();
}

} // namespace wg
