#include "core/session/write/sample_events.h"

#include <fmt/format.h>

namespace wg {
namespace {

/// For each thread, the process among whose rows it is shown, if there is one.
std::vector<std::uint32_t> processesShowing(const std::vector<HostThread>& threads,
                                            const Trace& trace) {
    const std::uint32_t otherwise = trace.processes.size() == 1 ? 0 : HostThread::noProcess;
    // A parent comes before its children, and in a merge before its namesakes on later hosts.
    std::map<std::int64_t, std::uint32_t> byPid;
    std::vector<std::uint32_t> showing;
    for (const HostThread& thread : threads) {
        std::uint32_t process = thread.process;
        if (process == HostThread::noProcess) {
            const auto parent = byPid.find(thread.parentPid);
            process = parent == byPid.end() ? otherwise : parent->second;
        }
        byPid[thread.pid] = process;
        showing.push_back(process);
    }
    return showing;
}

class SampleEvents {
public:
    SampleEvents(const HostCatalogue& host, Trace& trace, Deriver& deriver)
        : host_(host), trace_(trace), deriver_(deriver),
          processes_(processesShowing(host.threads, trace)) {
        for (std::uint32_t id = 0; id < trace.tracks.size(); ++id) {
            if (const Track& track = trace.tracks[id]; track.device < 0) {
                tracks_.try_emplace({track.process, track.lane}, id);
            }
        }
        for (const HostThread& thread : host.threads) {
            const auto track = tracks_.find({thread.process, thread.number});
            if (track != tracks_.end() && trace.tracks[track->second].name.empty()) {
                trace.tracks[track->second].name = thread.name;
            }
        }
    }

    /// They come by thread, and then in order.
    void addSample(HostThreadId thread, const HostSample& sample) {
        const HostFrameId line = host_.stacks[sample.stack].line;
        if (host_.frames[line].owner == HostFrame::System || !isShown(thread)) {
            return;
        }
        const std::uint32_t flags = sample.isRunning ? 0 : sample_flags::asleep;
        const SeriesId series = seriesOf(thread, EventKind::Sampled, flags, line);
        if (open_ && open_->series == series && open_->end == sample.time.start) {
            open_->end = sample.time.end;
            return;
        }
        finishSamples();
        open_ = {.start = sample.time.start, .end = sample.time.end, .series = series};
    }

    void finishSamples() {
        if (open_) {
            deriver_.add(*open_);
        }
        open_.reset();
    }

    void addCollection(const GarbageCollection& collection) {
        if (isShown(collection.thread)) {
            deriver_.add({.start = collection.time.start,
                          .end = collection.time.end,
                          .series = seriesOf(collection.thread, EventKind::Collection, 0, 0)});
        }
    }

private:
    bool isShown(HostThreadId thread) const { return processes_[thread] != HostThread::noProcess; }

    std::uint32_t trackOf(HostThreadId id) {
        const HostThread& thread = host_.threads[id];
        const auto [track, isNew] =
            tracks_.try_emplace({processes_[id], thread.number}, trace_.tracks.size());
        if (isNew) {
            Track added{.process = processes_[id], .lane = thread.number, .name = thread.name};
            if (thread.process == HostThread::noProcess) {
                added.name += fmt::format(" in process {}", thread.pid);
            }
            trace_.tracks.push_back(std::move(added));
        }
        return track->second;
    }

    std::string nameOf(EventKind kind, HostFrameId line) const {
        if (kind == EventKind::Collection) {
            return "Garbage collection";
        }
        const HostFrame& frame = host_.frames[line];
        return fmt::format("{}, {}:{}", frame.function,
                           frame.file.substr(frame.file.rfind('/') + 1), frame.line);
    }

    SeriesId seriesOf(HostThreadId thread, EventKind kind, std::uint32_t flags, HostFrameId line) {
        if (host_.threads[thread].process == HostThread::noProcess) {
            flags |= sample_flags::ofOtherProcess;
        }
        const auto [series, isNew] = series_.try_emplace({thread, kind, flags, line});
        if (isNew) {
            series->second = deriver_.addSeries({.track = trackOf(thread),
                                                 .kind = kind,
                                                 .flags = flags,
                                                 .name = nameOf(kind, line)});
        }
        return series->second;
    }

    const HostCatalogue& host_;
    Trace& trace_;
    Deriver& deriver_;
    std::vector<std::uint32_t> processes_; ///< By thread.
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t>
        tracks_; ///< By process and lane.
    std::map<std::tuple<HostThreadId, EventKind, std::uint32_t, HostFrameId>, SeriesId> series_;
    std::optional<Event> open_; ///< The next sample may go on with it.
};

} // namespace

void deriveSampleEvents(HostWriter& host, Trace& trace, Deriver& deriver) {
    SampleEvents events(host.catalogue(), trace, deriver);
    host.settleSamples(std::bind_front(&SampleEvents::addSample, &events));
    events.finishSamples();
    for (const GarbageCollection& collection : host.catalogue().collections) {
        events.addCollection(collection);
    }
}

} // namespace wg
