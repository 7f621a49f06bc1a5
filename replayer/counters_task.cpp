#include "replayer/counters_task.h"

#include "collector/measure/cache_sweeper.h"
#include "collector/measure/range_profiler.h"
#include "replayer/snapshot.h"

namespace wg::replayer {
namespace {

/// A launch in a batch.
struct BatchMember {
    const saved::JobLaunch* job = nullptr;
    saved::Launch launch;
    std::unique_ptr<Snapshot> snapshot;
    bool outputVaries = false;
};

class CountersTask : public Task {
public:
    explicit CountersTask(Collector& collector) : collector_(collector) {}

    void prepare(Gpu& gpu) override { metrics_.emplace(collector_, gpu.device()); }

    void run(Gpu& gpu, const std::filesystem::path& folder) override {
        const auto job = saved::readArchive<saved::ReplayJob>(folder / saved::jobFile);
        sweeper_.emplace(gpu.driver(), gpu.device());
        profiler_.emplace(collector_, gpu.context());
        bench_.emplace(gpu, saved::Folder(job.folder));
        for (const auto batch : batchesOf(job.launches, roomForSnapshots(gpu))) {
            if (!measure(batch)) {
                break;
            }
        }
        if (!gpu.hasFaulted()) {
            profiler_->disable();
        }
    }

private:
    /// The launches' own memory and the stage's backup may each take as much again.
    static std::uint64_t roomForSnapshots(const Gpu& gpu) {
        constexpr std::uint64_t parts = 4;
        std::size_t freeBytes = 0;
        std::size_t allBytes = 0;
        gpu.driver().memGetInfo(&freeBytes, &allBytes);
        return freeBytes / parts;
    }

    Attempt attemptOn(const saved::JobLaunch& job, const std::function<void(Subject&)>& work) {
        return attempt(job, bench_->gpu, collector_,
                       [&] { workOn(job, *bench_, collector_, work); });
    }

    /// Returns false if the job cannot go on in this process.
    bool measure(std::span<const saved::JobLaunch> batch) {
        std::vector<BatchMember> members;
        for (const saved::JobLaunch& job : batch) {
            const Attempt result = attemptOn(job, [&](Subject& subject) {
                if (batch.size() == 1 || !enlist(subject, members)) {
                    measureAlone(subject);
                }
            });
            if (result == Attempt::Fatal) {
                return false;
            }
        }
        return members.empty() || measureTogether(members);
    }

    /// Returns false if there is no room for its snapshot. It tries the replay once, since the
    /// output cannot be checked while the counters run.
    bool enlist(Subject& subject, std::vector<BatchMember>& members) {
        Stage& stage = subject.bench.stage;
        auto snapshot = Snapshot::take(subject.bench.gpu, stage);
        if (!snapshot) {
            return false;
        }
        play(subject, *snapshot);
        members.push_back({.job = &subject.job,
                           .launch = subject.launch,
                           .snapshot = std::move(snapshot),
                           .outputVaries = stage.hash() != stage.originalOutput()});
        return true;
    }

    bool warmsUp() const { return !collector_.plan().wantsColdCaches; }

    /// The last of its kernels is the one to measure. The sweep also writes back what loading left
    /// in L2.
    void play(Subject& subject, const Snapshot& snapshot) {
        snapshot.startLoad();
        subject.bench.gpu.wait();
        sweeper_->sweep();
        if (warmsUp()) {
            subject.run();
            snapshot.startReset();
        }
        subject.run();
    }

    std::size_t kernelsOfPlay(const Snapshot& snapshot) const {
        const std::size_t warming = warmsUp() ? 1 + snapshot.kernelsOfReset() : 0;
        return snapshot.kernelsOfLoad() + 1 + warming + 1;
    }

    bool measureTogether(const std::vector<BatchMember>& members) {
        std::size_t kernels = 0;
        for (const BatchMember& member : members) {
            kernels += kernelsOfPlay(*member.snapshot);
        }
        profiler_->configure(*metrics_, CUPTI_UserReplay, kernels);
        for (bool isComplete = false; !isComplete;) {
            profiler_->start();
            for (const BatchMember& member : members) {
                // One that drops out would shift the figures of all after it.
                if (playAgain(member) != Attempt::Done) {
                    return false;
                }
            }
            isComplete = profiler_->stop();
        }
        if (profiler_->decode() != kernels) {
            return measureEachAlone(members);
        }
        std::size_t played = 0;
        for (const BatchMember& member : members) {
            played += kernelsOfPlay(*member.snapshot);
            profiler_->writeMetrics(member.job->launch, *metrics_, played - 1);
            writeDone(member.job->launch, member.outputVaries);
        }
        return true;
    }

    Attempt playAgain(const BatchMember& member) {
        return attempt(*member.job, bench_->gpu, collector_, [&] {
            bench_->stage.provide(member.launch.regions);
            Subject subject{.job = *member.job,
                            .launch = member.launch,
                            .kernel = bench_->modules.prepare(member.launch.kernel()),
                            .bench = *bench_,
                            .collector = collector_};
            play(subject, *member.snapshot);
        });
    }

    /// For when CUPTI saw other kernels than we launched, so that no figure has a known owner.
    bool measureEachAlone(const std::vector<BatchMember>& members) {
        return std::ranges::all_of(members, [&](const BatchMember& member) {
            const auto work = [&](Subject& subject) { measureAlone(subject); };
            return attemptOn(*member.job, work) != Attempt::Fatal;
        });
    }

    void measureAlone(Subject& subject) {
        Stage& stage = subject.bench.stage;
        profiler_->configure(*metrics_, CUPTI_UserReplay, /*kernels=*/1);
        for (bool isComplete = false; !isComplete;) {
            settleCaches(subject);
            profiler_->start();
            subject.run();
            isComplete = profiler_->stop();
        }
        if (profiler_->decode() > 0) {
            profiler_->writeMetrics(subject.job.launch, *metrics_, /*kernel=*/0);
        }
        writeDone(subject.job.launch, stage.hash() != stage.originalOutput());
    }

    void settleCaches(Subject& subject) {
        Workbench& bench = subject.bench;
        bench.stage.startReset();
        bench.gpu.wait();
        sweeper_->sweep();
        if (warmsUp()) {
            subject.warmUp();
        }
    }

    void writeDone(LaunchId launch, bool outputVaries) {
        collector_.writer().write([&](capture::FrameWriter& frames) {
            capture::Replayed replayed{.launch = launch};
            replayed.times = 1;
            replayed.outputVaries = outputVaries;
            frames.add(replayed);
            frames.add(capture::Outcome{launch});
        });
    }

    Collector& collector_;
    std::optional<collector::ChipMetrics> metrics_;
    std::optional<collector::CacheSweeper> sweeper_;
    std::optional<collector::RangeProfiler> profiler_;
    std::optional<Workbench> bench_;
};

} // namespace

std::vector<std::span<const saved::JobLaunch>> batchesOf(std::span<const saved::JobLaunch> launches,
                                                         std::uint64_t roomBytes) {
    std::vector<std::span<const saved::JobLaunch>> batches;
    while (!launches.empty()) {
        std::size_t count = 1;
        std::uint64_t bytes = launches.front().bytes;
        while (count < std::min(launches.size(), mostLaunchesInBatch) &&
               bytes + launches[count].bytes <= roomBytes) {
            bytes += launches[count].bytes;
            ++count;
        }
        batches.push_back(launches.first(count));
        launches = launches.subspan(count);
    }
    return batches;
}

std::unique_ptr<Task> makeCountersTask(Collector& collector) {
    return std::make_unique<CountersTask>(collector);
}

} // namespace wg::replayer
