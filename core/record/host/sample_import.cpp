#include "core/record/host/sample_import.h"

#include <fstream>

namespace wg {
namespace {

struct HostFile {
    fs::path path;
    capture::SampledProcess process;
};

/// By start.
std::vector<HostFile> hostFilesIn(const fs::path& folder) {
    constexpr std::size_t recordAt = capture::signature.size() + sizeof(capture::FrameHeader);
    std::vector<HostFile> files;
    for (const auto& entry : fs::directory_iterator(folder)) {
        if (entry.path().extension() != capture::hostExtension) {
            continue;
        }
        std::string start(recordAt + sizeof(capture::SampledProcess), '\0');
        std::ifstream file(entry.path(), std::ios::binary);
        if (!file.read(start.data(), std::ssize(start)) || !start.starts_with(capture::signature)) {
            continue;
        }
        const capture::Frame first{capture::Type::SampledProcess,
                                   std::string_view(start).substr(recordAt)};
        if (const auto process = first.as<capture::SampledProcess>(); process->start > 0) {
            files.push_back({entry.path(), *process});
        }
    }
    std::ranges::sort(files, {}, [](const HostFile& file) { return file.process.start; });
    return files;
}

/// Imports one file.
class SampleImport {
public:
    /// `model` has all that its threads share. `pauses` are disjoint and in order.
    SampleImport(const HostImport& import, const capture::Reader& reader, HostThread model,
                 Nanoseconds origin, std::vector<Interval> pauses)
        : writer_(import.writer), reader_(reader), stacks_(import, reader),
          model_(std::move(model)), origin_(origin), pauses_(std::move(pauses)) {}

    void add(const capture::Frame& frame) {
        if (const auto state = frame.as<capture::ThreadState>()) {
            change(threads_[state->thread], *state);
        } else if (const auto until = frame.as<capture::SampledUntil>()) {
            until_ = until->time;
        } else if (const auto named = frame.as<capture::SampledThread>()) {
            threads_[named->thread].name = reader_.text(named->name);
        } else if (const auto collection = frame.as<capture::Collection>()) {
            addCollection(*collection);
        } else {
            stacks_.add(frame);
        }
    }

    void finish() {
        for (auto& [number, thread] : threads_) {
            change(thread, {.since = until_, .thread = number});
            if (thread.id) {
                writer_.nameThread(*thread.id, thread.name);
            }
        }
    }

private:
    using Activity = capture::ThreadState::Activity;

    struct Thread {
        std::optional<HostThreadId> id; ///< Once there is something to say of it.
        std::string name;
        capture::ThreadState state;
    };

    HostThreadId idOf(std::uint32_t number) {
        Thread& thread = threads_[number];
        if (!thread.id) {
            model_.number = number;
            thread.id = writer_.addThread(model_);
        }
        return *thread.id;
    }

    /// Nothing for times that cannot be.
    std::optional<Interval> inSession(Nanoseconds start, Nanoseconds end) const {
        if (start < origin_ || end < start ||
            !isPossible(Interval{start - origin_, end - origin_})) {
            return std::nullopt;
        }
        return Interval{start - origin_, end - origin_};
    }

    void change(Thread& thread, const capture::ThreadState& next) {
        const capture::ThreadState& last = thread.state;
        const auto time = inSession(last.since, next.since);
        if (time && last.activity != Activity::Ended) {
            addOutsidePauses(last, *time);
        }
        thread.state = next;
    }

    void addOutsidePauses(const capture::ThreadState& state, Interval time) {
        const auto add = [&](Interval part) {
            if (part.duration() > 0) {
                writer_.addSample(idOf(state.thread),
                                  {.time = part,
                                   .stack = stacks_.idOf(state.stack),
                                   .isRunning = state.activity == Activity::Running});
            }
        };
        for (auto pause = std::ranges::upper_bound(pauses_, time.start, {}, &Interval::end);
             pause != pauses_.end() && pause->start < time.end; ++pause) {
            add({time.start, pause->start});
            time.start = pause->end;
        }
        add(time);
    }

    void addCollection(const capture::Collection& collection) {
        const auto time = inSession(collection.start, collection.end);
        if (time && overlap(pauses_, *time) < time->duration()) {
            writer_.addCollection({.time = *time,
                                   .thread = idOf(collection.thread),
                                   .generation = collection.generation,
                                   .collected = collection.collected});
        }
    }

    HostWriter& writer_;
    const capture::Reader& reader_;
    StackImport stacks_;
    HostThread model_;
    Nanoseconds origin_;
    std::vector<Interval> pauses_;
    Nanoseconds until_ = 0;
    std::map<std::uint32_t, Thread> threads_;
};

} // namespace

std::optional<Nanoseconds> startOfSampling(const fs::path& runFolder) {
    const auto files = hostFilesIn(runFolder);
    if (files.empty()) {
        return std::nullopt;
    }
    return files.front().process.start;
}

void importSamples(const fs::path& runFolder, Nanoseconds origin,
                   const std::vector<Process>& processes, const PausesByProcess& pauses,
                   const HostImport& import) {
    std::map<std::int64_t, std::vector<Interval>> pausesByPid; // a parent's file comes first
    for (const auto& [path, sampled] : hostFilesIn(runFolder)) {
        HostThread model{.pid = sampled.pid, .parentPid = sampled.parentPid};
        std::vector<Interval> ownPauses = pausesByPid[sampled.parentPid];
        const auto process = std::ranges::find(processes, sampled.pid, &Process::pid);
        if (process != processes.end()) {
            model.process = process - processes.begin();
            if (!process->key.starts_with(capture::hostOnlyFamily)) {
                ownPauses = unionOf(pauses[model.process]);
            }
        }
        pausesByPid[sampled.pid] = ownPauses;

        capture::Reader reader(path);
        SampleImport samples(import, reader, model, origin, ownPauses);
        reader.read([&](const capture::Frame& frame) { samples.add(frame); });
        samples.finish();
    }
}

} // namespace wg
