#include "core/session/store/host_store.h"

#include "core/base/recent_cache.h"
#include "core/session/database.h"
#include "core/session/host_schema.h"

namespace wg {
namespace {

/// Calls and samples are read this many at a time.
constexpr std::int64_t rowsInAPage = 4096;

/// A query for a page of rows, which is asked again and again for as long as a file is open. Each
/// time it may take only the steps that a page needs.
class PageQuery : public sql::Rows {
public:
    using Rows::Rows;

    template <class... Keys>
    void start(const Keys&... keys) {
        constexpr std::int64_t thousandsOfSteps = rowsInAPage / 20;
        reset();
        renewAllowance(thousandsOfSteps);
        (bind(keys), ...);
    }
};

void expectNextId(sql::Rows& rows, std::size_t next) {
    sql::expect(rows.take<std::size_t>() == next, "a row refers to one that is missing");
}

Interval takeHostTime(sql::Rows& rows) {
    Interval time;
    rows.read(time.start, time.end);
    sql::expect(isPossible(time), "a sample of the host has an impossible time");
    return time;
}

class StoredHostTrace : public HostTrace {
public:
    StoredHostTrace(const sql::Database& database, std::mutex& mutex, const Trace& trace,
                    std::string name)
        : name_(std::move(name)), processCount_(trace.processes.size()), mutex_(mutex),
          hasOrigins_(database.number("SELECT 1 FROM host_calls LIMIT 1") != 0),
          calls_(database, fmt::format("SELECT id, stack, operator, forward FROM host_calls WHERE "
                                       "id BETWEEN ? AND ? ORDER BY id LIMIT {}",
                                       rowsInAPage)),
          samples_(database, fmt::format("SELECT start_ns, end_ns, stack, is_running FROM "
                                         "host_thread_samples WHERE thread = ? AND end_ns > ? "
                                         "ORDER BY end_ns LIMIT {}",
                                         rowsInAPage)) {
        readFrames(database);
        readStacks(database);
        readOperators(database);
        readThreads(database);
        readCollections(database);
        readGraphNodes(database);
        if (database.hasPlainTable("host_tensor_holders")) {
            readTensorPeaks(database);
        }
        for (sql::Rows rows(database, "SELECT path, text FROM host_sources"); rows.next();) {
            rows.read(sources[rows.take<std::string>()]);
        }
    }

    bool hasOrigins() const override { return hasOrigins_; }

    HostOrigin originOfCall(std::uint32_t process, std::uint32_t correlation) const override {
        if (!hasOrigins_ || correlation == 0) {
            return {};
        }
        const std::int64_t key = hostCallKey(process, correlation);
        const std::int64_t first = key - key % rowsInAPage;
        const std::lock_guard lock(mutex_);
        auto page = pages_.find(first);
        if (!page) {
            page = std::make_shared<const Calls>(readCalls(first, first + rowsInAPage - 1));
            pages_.insert(first, page, page->size() * sizeof(StoredCall));
        }
        const auto found = std::ranges::lower_bound(*page, key, {}, &StoredCall::key);
        if (found == page->end() || found->key != key) {
            return {};
        }
        return found->origin;
    }

    void forEachCall(const CallVisitor& visit) const override {
        const std::int64_t lastKey = hostCallKey(processCount_, 0) - 1;
        for (std::int64_t from = 0;;) {
            std::unique_lock lock(mutex_);
            const Calls page = readCalls(from, lastKey);
            lock.unlock();
            if (page.empty()) {
                return;
            }
            for (const auto& [key, origin] : page) {
                visit(key >> 32, static_cast<std::uint32_t>(key), origin);
            }
            from = page.back().key + 1;
        }
    }

    void forEachSample(HostThreadId thread, Interval within,
                       const SampleVisitor& visit) const override {
        for (;;) {
            const std::vector<HostSample> page = readSamples(thread, within);
            std::ranges::for_each(page, std::cref(visit));
            if (std::ssize(page) < rowsInAPage) {
                return;
            }
            within.start = page.back().time.end;
        }
    }

private:
    struct StoredCall {
        std::int64_t key;
        HostOrigin origin;
    };
    using Calls = std::vector<StoredCall>;

    static constexpr std::size_t cachedBytes = 16 << 20;

    void readFrames(const sql::Database& database) {
        sql::Rows rows(database, "SELECT id, language, owner, function, file, line, module FROM "
                                 "host_places ORDER BY id");
        while (rows.next()) {
            expectNextId(rows, frames.size());
            HostFrame& frame = frames.emplace_back();
            frame.language = rows.takeEnum(HostFrame::Python);
            frame.owner = rows.takeEnum(HostFrame::User);
            rows.read(frame.function, frame.file, frame.line, frame.module);
        }
    }

    void readStacks(const sql::Database& database) {
        sql::Rows rows(database, "SELECT id, place, caller, line FROM host_tree ORDER BY id");
        while (rows.next()) {
            expectNextId(rows, stacks.size());
            HostStack stack;
            stack.frame = rows.takeIndex(frames.size());
            stack.caller = rows.takeIndex(stacks.size());
            stack.line = rows.takeIndex(frames.size());
            stacks.push_back(stack);
        }
    }

    void readOperators(const sql::Database& database) {
        sql::Rows rows(database, "SELECT id, name, shapes, caller FROM host_operators ORDER BY id");
        while (rows.next()) {
            expectNextId(rows, operators.size());
            HostOperator called;
            rows.read(called.name, called.shapes);
            called.caller = rows.takeIndex(operators.size());
            operators.push_back(std::move(called));
        }
    }

    void readThreads(const sql::Database& database) {
        sql::Rows rows(database, "SELECT id, process, pid, parent_pid, number, name FROM "
                                 "host_threads ORDER BY id");
        while (rows.next()) {
            expectNextId(rows, threads.size());
            HostThread& thread = threads.emplace_back();
            thread.process = rows.takeIndexOrNone(processCount_);
            rows.read(thread.pid, thread.parentPid, thread.number, thread.name);
        }
    }

    void readCollections(const sql::Database& database) {
        sql::Rows rows(database, "SELECT start_ns, end_ns, thread, generation, collected FROM "
                                 "host_collections");
        while (rows.next()) {
            GarbageCollection collection{.time = takeHostTime(rows)};
            collection.thread = rows.takeIndex(threads.size());
            rows.read(collection.generation, collection.collected);
            collections.push_back(collection);
        }
        std::ranges::stable_sort(collections, {}, [](const auto& each) { return each.time.start; });
    }

    void readGraphNodes(const sql::Database& database) {
        sql::Rows rows(database,
                       "SELECT process, node, stack, operator, forward FROM host_graph_nodes");
        while (rows.next()) {
            const std::uint32_t process = rows.takeIndex(processCount_);
            const std::int64_t node = rows.take();
            graphNodes[{process, node}] = takeOrigin(rows);
        }
    }

    void readTensorPeaks(const sql::Database& database) {
        sql::Rows rows(database, "SELECT process, device, peak_ns, reserved, stack, operator, "
                                 "forward, bytes, blocks FROM host_tensor_holders");
        while (rows.next()) {
            const std::uint32_t process = rows.takeIndex(processCount_);
            TensorPeak& peak = tensorPeaks[{process, rows.take<int>()}];
            rows.read(peak.time, peak.reserved);
            TensorHolder holder{.origin = takeOrigin(rows)};
            rows.read(holder.bytes, holder.blocks);
            sql::expect(isPossible(Interval{peak.time, peak.time}) &&
                            std::min({peak.reserved, holder.bytes, holder.blocks}) >= 0 &&
                            std::max({peak.reserved, holder.bytes, holder.blocks}) <=
                                mostTensorBytes,
                        "a holder of PyTorch's memory has impossible figures");
            peak.holders.push_back(holder);
        }
    }

    HostOrigin takeOrigin(sql::Rows& rows) const {
        HostOrigin origin;
        origin.stack = rows.takeIndex(stacks.size());
        origin.called = rows.takeIndex(operators.size());
        origin.forward = rows.takeIndex(stacks.size());
        return origin;
    }

    /// The first page of those between the two keys. The caller holds the mutex.
    Calls readCalls(std::int64_t first, std::int64_t last) const try {
        Calls page;
        for (calls_.start(first, last); calls_.next();) {
            const std::int64_t key = calls_.take();
            sql::expect(key >= first && key <= last, "its calls are out of order");
            page.push_back({key, takeOrigin(calls_)});
            first = key + 1;
        }
        return page;
    } catch (const sql::Failure& failure) {
        sql::failAsDamaged(name_, failure);
    }

    /// The first page of those that overlap the interval.
    std::vector<HostSample> readSamples(HostThreadId thread, Interval within) const try {
        const std::lock_guard lock(mutex_);
        std::vector<HostSample> page;
        for (samples_.start(thread, within.start); samples_.next();) {
            HostSample sample{.time = takeHostTime(samples_)};
            const bool follows = page.empty() || page.back().time.end <= sample.time.start;
            sql::expect(follows && sample.time.end > within.start, "its samples are out of order");
            if (sample.time.start >= within.end) {
                break;
            }
            sample.stack = samples_.takeIndex(stacks.size());
            sample.isRunning = samples_.take() != 0;
            page.push_back(sample);
        }
        return page;
    } catch (const sql::Failure& failure) {
        sql::failAsDamaged(name_, failure);
    }

    std::string name_;
    std::size_t processCount_;
    std::mutex& mutex_; ///< Guards the queries and the cache.
    bool hasOrigins_;
    mutable PageQuery calls_, samples_;
    mutable RecentCache<std::int64_t, Calls> pages_{cachedBytes};
};

} // namespace

std::unique_ptr<HostTrace> readHostTrace(const sql::Database& database, std::mutex& mutex,
                                         const Trace& trace, const std::string& name) {
    if (!sql::hasHostTables(database)) {
        return nullptr;
    }
    return std::make_unique<StoredHostTrace>(database, mutex, trace, name);
}

} // namespace wg
