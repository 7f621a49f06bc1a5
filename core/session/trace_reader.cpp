// Reads the timeline's tables, and checks what the views and the rules take for granted.
#include "core/session/database.h"

#include "core/base/parallel.h"
#include "core/base/text.h"

#include <cstring>
#include <sys/mman.h>

namespace wg {
namespace {

using sql::Rows;

constexpr const char* absurdSums = "its events add up to more time or bytes than there can be";

/// What no GPU has counts as unknown, like what another profiler's file leaves out.
void forgetImpossible(DeviceProperties& device) {
    const auto keepBelow = [](std::int64_t limit, auto&... values) {
        ((values = values >= 0 && values < limit ? values : 0), ...);
    };
    keepBelow(1 << 10, device.major, device.minor, device.copyEngines,
              device.warpsPerMultiprocessor);
    keepBelow(1 << 16, device.multiprocessors, device.threadsPerBlock);
    keepBelow(1 << 26, device.clockKilohertz, device.registersPerMultiprocessor,
              device.sharedPerMultiprocessor, device.registersPerBlock, device.sharedPerBlock);
    keepBelow(std::int64_t{1} << 56, device.memoryBytes, device.memoryBytesPerSecond,
              device.l2Bytes);
}

void forgetImpossible(LaunchShape& shape) {
    constexpr std::uint32_t widestBlock = 1 << 12, highestGrid = 1 << 16, mostBytes = 1 << 26;
    if (std::max({shape.block.x, shape.block.y, shape.block.z}) > widestBlock ||
        shape.block.count() > widestBlock) {
        shape.block = {};
    }
    if (shape.grid.x > INT32_MAX || std::max(shape.grid.y, shape.grid.z) > highestGrid) {
        shape.grid = {};
    }
    if (shape.registers > widestBlock) {
        shape.registers = 0;
    }
    for (auto* bytes : {&shape.staticShared, &shape.dynamicShared, &shape.localBytes}) {
        if (*bytes > mostBytes) {
            *bytes = 0;
        }
    }
}

void readSeries(const sql::Database& database, Trace& trace) {
    std::vector<std::pair<std::string, std::string>> names;
    for (Rows rows(database, "SELECT name, symbol FROM names ORDER BY id"); rows.next();) {
        auto& [name, symbol] = names.emplace_back();
        rows.read(name, symbol);
    }
    std::size_t nameBytes = 0;
    double sum = 0;
    for (Rows rows(database, "SELECT * FROM series ORDER BY id"); rows.next();) {
        Rows::expect(rows.take() == std::ssize(trace.series), "a series is missing");
        Series& s = trace.series.emplace_back();
        s.track = rows.takeIndex(trace.tracks.size());
        s.kind = rows.takeEnum(lastEventKind);
        rows.read(s.flags);
        std::tie(s.name, s.symbol) = names[rows.takeIndex(names.size())];
        rows.read(s.count, s.total, s.shortest, s.longest, s.valueSum);
        sql::withShapeColumns(s.shape, [&](auto&... shape) { rows.read(shape...); });
        forgetImpossible(s.shape);
        nameBytes += s.name.size() + s.symbol.size();
        if (nameBytes > mostNameBytes) {
            fail("The names of the events in {} take more than {}, which is the limit. Record a "
                 "shorter run.",
                 database.path().string(), formatBytes(mostNameBytes));
        }
        sum += static_cast<double>(s.total) + std::abs(static_cast<double>(s.valueSum));
        Rows::expect(s.count <= INT32_MAX && s.shortest >= 0 && s.shortest <= s.longest &&
                         s.longest <= s.total && sum < largestSum,
                     absurdSums);
    }
}

/// Rows of one table with consecutive ids.
struct alignas(64) EventChunk { // each thread writes to a cache line of its own
    bool ofLaunches;
    std::int64_t firstId;
    std::span<Event> unread;
    std::span<const EventKind> kinds; ///< By series.
    double sum = 0;
};

/// A function gets a row for half of what stepping through a query costs. It is true of the chunk's
/// last.
void takeEvent(sqlite3_context* context, int /*count*/, sqlite3_value** values) {
    auto& chunk = *static_cast<EventChunk*>(sqlite3_user_data(context));
    const auto column = [&](int i) -> std::int64_t { return sqlite3_value_int64(values[i]); };
    const auto series = static_cast<std::uint64_t>(column(0));
    const Nanoseconds start = column(1), duration = column(2);
    if (series >= chunk.kinds.size() ||
        (chunk.kinds[series] == EventKind::Kernel) != chunk.ofLaunches) {
        return sqlite3_result_error(context, "a row refers to one that is missing", -1);
    }
    Event& event = chunk.unread.front();
    event = {start, 0, column(4), static_cast<std::uint32_t>(series),
             static_cast<std::uint32_t>(column(3))};
    if (__builtin_add_overflow(start, duration, &event.end) ||
        !isPossible(event, chunk.kinds[series])) {
        return sqlite3_result_error(context, "an event has an impossible time or size", -1);
    }
    chunk.sum += static_cast<double>(duration + (chunk.ofLaunches ? 0 : std::abs(event.value)));
    chunk.unread = chunk.unread.subspan(1);
    if (chunk.unread.empty()) {
        sqlite3_result_int(context, 1);
    }
}

void readChunk(const fs::path& path, EventChunk& chunk) {
    auto database = sql::openForReading(path);
    sqlite3_create_function(database.handle(), "take", 5, SQLITE_UTF8, &chunk, takeEvent, nullptr,
                            nullptr);
    const std::int64_t lastId = chunk.firstId + std::ssize(chunk.unread) - 1;
    const auto reached =
        database.number(fmt::format("SELECT id FROM {} WHERE id >= {} AND take(series, start_ns, "
                                    "duration_ns, correlation, value) LIMIT 1",
                                    chunk.ofLaunches ? "launches" : "events", chunk.firstId));
    Rows::expect(chunk.unread.empty() && reached == lastId, "events are missing");
}

/// Large pages spare most of the page faults in filling the events, and of the TLB misses in
/// painting them.
void reserveEvents(std::vector<Event>& events, std::size_t count) {
    constexpr std::size_t page = 4096, piece = 16 << 20;
    events.reserve(count);
    void* start = events.data();
    std::size_t bytes = count * sizeof(Event);
    if (!std::align(page, page, start, bytes)) {
        return;
    }
    madvise(start, bytes, MADV_HUGEPAGE);
    forEachInParallel(bytes / piece, [&](std::size_t i) {
        std::memset(static_cast<char*>(start) + i * piece, 0, piece);
    });
}

void readEvents(const sql::Database& database, Trace& trace) {
    constexpr std::size_t smallestRow = 8, chunkSize = 1 << 19;
    const auto rowsOf = [&](const std::string& table) {
        const auto count =
            static_cast<std::size_t>(database.number("SELECT max(id) FROM " + table));
        Rows::expect(
            count <= std::min<std::size_t>(INT32_MAX, fs::file_size(database.path()) / smallestRow),
            "events are missing");
        return count;
    };
    trace.launchCount = rowsOf("launches");
    const std::size_t count = trace.launchCount + rowsOf("events");
    std::size_t derived = 0;
    for (const auto& series : trace.series) {
        derived += series.leadsToDerivedEvents() ? series.count : 0;
    }
    reserveEvents(trace.events, count + std::min(derived, count));
    trace.events.resize(count);

    std::vector<EventKind> kinds;
    for (const auto& series : trace.series) {
        kinds.push_back(series.kind);
    }
    std::vector<EventChunk> chunks;
    const std::span all(trace.events);
    for (const auto& [ofLaunches, events] :
         {std::pair{true, all.first(trace.launchCount)}, {false, all.subspan(trace.launchCount)}}) {
        for (std::size_t first = 0; first < events.size(); first += chunkSize) {
            chunks.push_back({ofLaunches, static_cast<std::int64_t>(first) + 1,
                              events.subspan(first, std::min(chunkSize, events.size() - first)),
                              kinds});
        }
    }
    forEachInParallel(chunks.size(), [&](std::size_t i) { readChunk(database.path(), chunks[i]); });
    double sum = 0;
    for (const auto& chunk : chunks) {
        sum += chunk.sum;
    }
    Rows::expect(sum < largestSum, absurdSums);
}

} // namespace

Trace sql::readTrace(const sql::Database& database, Events events) {
    Trace trace;
    for (Rows rows(database, "SELECT pid, rank, key, executable, host FROM processes ORDER BY id");
         rows.next();) {
        Process& process = trace.processes.emplace_back();
        rows.read(process.pid, process.rank, process.key, process.executable, process.host);
    }
    for (Rows rows(database, "SELECT * FROM devices"); rows.next();) {
        Device& device = trace.devices.emplace_back();
        device.process = rows.takeIndex(trace.processes.size());
        rows.read(device.ordinal, device.name);
        withDeviceColumns(device.properties,
                          [&](auto&... properties) { rows.read(properties...); });
        forgetImpossible(device.properties);
    }
    for (Rows rows(database, "SELECT process, device, lane, name FROM tracks ORDER BY id");
         rows.next();) {
        Track& track = trace.tracks.emplace_back();
        track.process = rows.takeIndex(trace.processes.size());
        rows.read(track.device, track.lane, track.name);
    }
    readSeries(database, trace);
    if (events == Events::Load) {
        readEvents(database, trace);
    }
    return trace;
}

} // namespace wg
