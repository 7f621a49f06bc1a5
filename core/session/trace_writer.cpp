#include "core/session/trace_writer.h"

#include "core/session/database.h"
#include "core/session/store/event_store.h"
#include "core/session/tile_reader.h"
#include "core/session/write/call_join.h"
#include "core/session/write/event_tables.h"
#include "core/session/write/gpu_use_meter.h"
#include "core/session/write/host_writer.h"
#include "core/session/write/memory_counter.h"
#include "core/session/write/rows.h"
#include "core/session/write/sample_events.h"

namespace wg {
namespace {

std::shared_ptr<sql::Database> createDatabase(const fs::path& path) {
    auto database = std::make_shared<sql::Database>(sql::openForWriting(path));
    sql::createSchema(*database);
    return database;
}

std::string nameForMessages(const fs::path& path) {
    return path.empty() ? "the session in memory" : path.string();
}

[[noreturn]] void failToWrite(const fs::path& path, const sql::Failure& failure) {
    fail("Cannot write {}: {}.", nameForMessages(path), failure.what());
}

} // namespace

class TraceWriter::Stages : Deriver {
public:
    Stages(const fs::path& path, Trace& trace, LaunchIds launchIds)
        : path_(path), trace_(trace), launchIds_(launchIds), database_(createDatabase(path)),
          tables_(std::in_place, *database_, trace), callJoin_(std::in_place, trace, path),
          gpuRanges_(std::in_place, trace, path), memory_(std::in_place, trace, path),
          byStart_(std::in_place, path), host_(path) {}

    bool addRecorded(const Event& given) {
        const auto event = admit(given);
        if (!event) {
            return false;
        }
        if (event->kind == EventKind::Copy ||
            (event->isLaunch() && launchIds_ == LaunchIds::AsAdded)) {
            tables_->addRow(*event);
        }
        if (event->kind == EventKind::Range) {
            gpuRanges_->addRange(*event);
        } else if (trace_.seriesOf(*event).isSavingPause()) {
            savingPauses_[trace_.trackOf(*event).process].push_back(event->time());
        } else if (event->kind == EventKind::Pause) {
            pauses_[trace_.trackOf(*event).process].push_back(event->correlation);
        } else if (MemoryCounter::takes(*event)) {
            memory_->add(*event);
        }
        if (CallJoin::takes(*event)) {
            callJoin_->add(*event);
        } else {
            byStart_->add(*event);
        }
        return true;
    }

    void reportIdOfLatestLaunch(LaunchId& id) { wantedIds_[trace_.launchCount] = &id; }

    HostWriter& host() { return host_; }

    void finish() {
        derive();
        assignRows(trace_);
        sweep();
        trace_.linkRows();
        sql::writeCatalogue(*database_, trace_);
        host_.writeTables(*database_);
        trace_.store = std::make_shared<EventStore>(database_, trace_, nameForMessages(path_));
        TileReader(trace_).storeCrowdedTiles();
        HostWriter::writeOriginsOfWork(*database_, trace_);
        database_->exec("COMMIT");
        if (!path_.empty()) {
            trace_.store.reset();
        }
    }

private:
    /// The event with its kind and an id, once it is counted in its series. A launch's id is its
    /// place in the order of arrival, until the sweep.
    std::optional<Event> admit(const Event& given) {
        Series& series = trace_.series[given.series];
        Event event{.start = given.start,
                    .end = given.end,
                    .payload = given.payload,
                    .series = given.series,
                    .correlation = given.correlation,
                    .kind = series.kind};
        std::size_t& count = event.isLaunch() ? trace_.launchCount : otherCount_;
        if (!isPossible(event) || count + 1 == otherEventIds) {
            return std::nullopt;
        }
        const Totals own = Totals::of(event);
        if (weight_ + own.weight() >= largestSum) {
            return std::nullopt;
        }
        weight_ += own.weight();
        ++count;
        event.id = event.isLaunch() ? count : otherEventIds + count;

        Totals totals = series.totals();
        totals.include(own);
        series.setTotals(totals);
        series.span.include(event.time());
        return event;
    }

    SeriesId addSeries(GpuPlace gpu, Series model) override {
        const auto [track, isNew] = tracksOfGpus_.try_emplace(gpu, trace_.tracks.size());
        if (isNew) {
            trace_.tracks.push_back({.process = gpu.process, .device = gpu.device});
        }
        model.track = track->second;
        return addSeries(std::move(model));
    }

    SeriesId addSeries(Series model) override {
        derivedNameBytes_ += model.name.size() + model.symbol.size();
        sql::checkNameBytes(derivedNameBytes_, nameForMessages(path_));
        model.flags |= event_flags::derived;
        trace_.series.push_back(std::move(model));
        return trace_.series.size() - 1;
    }

    void add(const Event& derived) override {
        if (const auto event = admit(derived)) {
            byStart_->add(*event);
        }
    }

    /// Each stage is dropped when it is done, which frees its spool.
    void derive() {
        Interval whole = noTime;
        for (auto& series : trace_.series) {
            series.flags &= ~event_flags::derived;
            whole.include(series.span);
        }
        for (std::uint32_t id = 0; id < trace_.tracks.size(); ++id) {
            if (const Track& track = trace_.tracks[id]; track.lane == 0) {
                tracksOfGpus_.try_emplace({track.process, track.device}, id);
            }
        }
        callJoin_->finish([&](const Event& event) { byStart_->add(event); }, *this, *gpuRanges_);
        callJoin_.reset();
        gpuRanges_->finish(*this);
        gpuRanges_.reset();
        memory_->finish(whole.end, *this);
        memory_.reset();
        deriveSampleEvents(host_, trace_, *this);
    }

    void numberLaunch(Event& launch) {
        const auto wanted = wantedIds_.find(launch.id);
        if (launchIds_ == LaunchIds::ByStart) {
            launch.id = ++numberedLaunches_;
            tables_->addRow(launch);
        }
        if (wanted != wantedIds_.end()) {
            *wanted->second = launch.id;
        }
    }

    void noteIfSlowest(const Event& event) {
        Series& series = trace_.series[event.series];
        if (event.duration() == series.longest &&
            (series.slowest == 0 || event.id < series.slowest)) {
            series.slowest = event.id;
        }
    }

    void sweep() {
        LanePacker lanes(trace_);
        for (auto& [process, pauses] : savingPauses_) {
            pauses = unionOf(std::move(pauses));
        }
        GpuUseMeter meter(trace_, std::move(pauses_), savingPauses_);
        TotalsWithoutSaving ownTotals(trace_, std::move(savingPauses_));
        for (auto events = byStart_->drain(); !events.empty(); events.pop()) {
            Event event = events.front();
            if (event.isLaunch()) {
                numberLaunch(event);
            }
            noteIfSlowest(event);
            lanes.place(event);
            meter.add(event);
            ownTotals.add(event);
            tables_->addToChunk(event);
        }
        byStart_.reset();
        tables_->finish();
        tables_.reset();
        trace_.gpuUses = meter.finish();
        ownTotals.finish();
    }

    fs::path path_;
    Trace& trace_;
    LaunchIds launchIds_;
    std::shared_ptr<sql::Database> database_;

    std::optional<EventTables> tables_;
    std::optional<CallJoin> callJoin_;
    std::optional<GpuRanges> gpuRanges_;
    std::optional<MemoryCounter> memory_;
    std::optional<Sorter<Event, StartsBefore>> byStart_;
    HostWriter host_;

    std::size_t otherCount_ = 0, derivedNameBytes_ = 0;
    std::int64_t weight_ = 0;
    LaunchId numberedLaunches_ = 0;
    GpuUseMeter::Pauses pauses_;
    SavingPauses savingPauses_;
    std::map<GpuPlace, std::uint32_t> tracksOfGpus_;
    std::map<EventId, LaunchId*> wantedIds_; ///< By place in the order of arrival.
};

TraceWriter::TraceWriter(const fs::path& path, LaunchIds launchIds) try
    : path_(path), stages_(std::make_unique<Stages>(path, trace_, launchIds)) {
} catch (const sql::Failure& failure) {
    failToWrite(path, failure);
}

TraceWriter::~TraceWriter() = default;

bool TraceWriter::add(const Event& event) try {
    return stages_->addRecorded(event);
} catch (const sql::Failure& failure) {
    failToWrite(path_, failure);
}

void TraceWriter::reportIdOfLatestLaunch(LaunchId& id) {
    stages_->reportIdOfLatestLaunch(id);
}

HostWriter& TraceWriter::host() {
    return stages_->host();
}

void TraceWriter::finish() try {
    stages_->finish();
    stages_.reset();
} catch (const sql::Failure& failure) {
    failToWrite(path_, failure);
}

} // namespace wg
