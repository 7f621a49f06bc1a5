// Puts events into the session's tables: all of them into chunks, and launches and copies also into
// the plain rows behind the public views. Packing and inserting are done in batches, on a second
// thread.
#pragma once

#include "core/session/sqlite.h"
#include "core/session/store/chunk.h"
#include "core/session/trace.h"

#include <future>
#include <map>

namespace wg {

/// Nobody else may use the database until finish() has returned.
class EventTables {
public:
    EventTables(sql::Database& database, const Trace& trace);

    /// Rows are fastest to add, and pack best, in the order of their ids.
    void addRow(const Event& launchOrCopy);
    /// Events come in order, once the trace has all its series.
    void addToChunk(const Event& event);
    void finish();

private:
    /// Inserts many rows with one statement, which is several times faster than one by one.
    class RowTable {
    public:
        RowTable(sql::Database& database, std::string_view table);
        void insert(std::span<const std::int64_t> values);

    private:
        static constexpr int rowsAtOnce = 128;
        void bindRow(sql::Inserter& inserter, std::span<const std::int64_t> row);

        sql::Inserter many_, one_;
        std::int64_t highestId_ = 0;
    };

    struct FullChunk {
        std::uint32_t track;
        std::vector<Event> events;
    };
    struct Batch {
        std::vector<std::int64_t> launches, copies; ///< Row after row.
        std::vector<FullChunk> chunks;
        std::size_t events = 0;
    };

    std::vector<Event>& openChunkOf(SeriesId series);
    void close(std::vector<Event>& chunk);
    void closeAll();
    void handOverIfFull();
    void handOver();
    void insert(const Batch& batch);

    const Trace& trace_;
    std::map<std::pair<std::uint32_t, EventKind>, std::vector<Event>> openChunks_;
    std::vector<std::vector<Event>*> openChunkOfSeries_;
    std::size_t eventsInOpenChunks_ = 0;
    Batch batch_;

    // The second thread has these to itself until `inserting_` is done.
    RowTable launches_, copies_;
    sql::Inserter chunks_, chunkEvents_, chunkTotals_;
    std::int64_t chunkCount_ = 0;
    std::future<void> inserting_; ///< Last, so that it is waited for before the rest is destroyed.
};

} // namespace wg
