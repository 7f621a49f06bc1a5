// The first replays of each launch, without instruments. They show whether all that it needs was
// saved, and how long it takes alone.
#include "replayer/kernel_timer.h"
#include "replayer/task.h"

namespace wg::replayer {
namespace {

/// A launch is timed for about this long in all, within these counts.
constexpr Nanoseconds timeForTiming = 20'000'000;
constexpr Nanoseconds fewestTimedReplays = 1, mostTimedReplays = 9;

/// Replays that all agree with one another, and not with the original, are taken to be wrong. A few
/// float atomics often fall in the same order twice, so there are several.
constexpr int replaysToShowVariation = 6;

/// Throws a Refusal if the output is wrong. Returns whether it varies.
bool checkOutput(Subject& subject) {
    Stage& stage = subject.bench.stage;
    if (stage.hasMovedFunctions()) {
        throw Refusal("It calls through function pointers that the program may have changed, and "
                      "that hold only in its own process.");
    }
    subject.run();
    const Stage::Hashes first = stage.hash();
    if (first == stage.originalOutput()) {
        return false;
    }
    for (int replay = 1; replay < replaysToShowVariation; ++replay) {
        stage.restore();
        subject.run();
        if (stage.hash() != first) {
            stage.restore();
            return true;
        }
    }
    throw Refusal("Its replays wrote other bytes than the original did.",
                  capture::Refused::OtherOutput);
}

Nanoseconds timeReplays(Subject& subject, const KernelTimer& timer) {
    const Nanoseconds replays = std::clamp(timeForTiming / (subject.job.duration + 1),
                                           fewestTimedReplays, mostTimedReplays);
    timer.take();
    const Watchdog watchdog = subject.watch(replays);
    for (Nanoseconds replay = 0; replay < replays; ++replay) {
        subject.bench.stage.startReset();
        subject.kernel.launch(subject.bench.gpu.stream());
    }
    subject.bench.gpu.wait();
    return medianOf(timer.take());
}

class CheckTask : public Task {
public:
    explicit CheckTask(Collector& collector)
        : collector_(collector), timer_(collector.cuda().cupti) {}

    void run(Gpu& gpu, const std::filesystem::path& folder) override {
        const auto job = saved::readArchive<saved::ReplayJob>(folder / saved::jobFile);
        forEachLaunch(job, gpu, collector_, [this](Subject& subject) {
            capture::Replayed replayed{.launch = subject.job.launch};
            replayed.outputVaries = checkOutput(subject);
            replayed.duration = timeReplays(subject, timer_);
            collector_.writer().write([&](capture::FrameWriter& frames) { frames.add(replayed); });
        });
    }

private:
    Collector& collector_;
    KernelTimer timer_;
};

} // namespace

std::unique_ptr<Task> makeCheckTask(Collector& collector) {
    return std::make_unique<CheckTask>(collector);
}

} // namespace wg::replayer
