// What one replayer process does (core/saved/replay_job.h), and the parts that all tasks work with.
//
//     gpu, modules, stage    a saved launch, put back so that it can run
//     check_task             is its output the original's, and how long does it take?
//     measure_task           its figures, through the collector's instruments
//     counters_task          the hardware counters of several launches at a time
//     graph_*                the nodes of a saved graph launch
//     trial*                 an edited kernel beside the saved one
//     experiment_task        a copy with disarmed instructions beside the saved kernel
//     blocks_task            when each of its blocks begins and ends
#pragma once

#include "collector/collector.h"
#include "core/saved/replay_job.h"
#include "replayer/stage.h"
#include "replayer/watchdog.h"

#include <memory>

namespace wg::replayer {

using collector::Collector;

/// It is made before CUDA starts, so that it can subscribe to callbacks. All functions may throw,
/// which ends the task with a Problem record.
class Task {
public:
    virtual ~Task() = default;

    /// Before its turn. It must not run a kernel.
    virtual void prepare(Gpu& /*gpu*/) {}
    /// `folder` is the one with the job.
    virtual void run(Gpu& gpu, const std::filesystem::path& folder) = 0;
};

/// Null for an unknown name.
std::unique_ptr<Task> makeTask(std::string_view name, Collector& collector);

std::unique_ptr<Task> makeCheckTask(Collector& collector);
std::unique_ptr<Task> makeMeasureTask(Collector& collector);

/// The launches of one folder, on one GPU.
struct Workbench {
    Workbench(Gpu& gpu, const saved::Folder& folder)
        : gpu(gpu), modules(gpu.driver(), folder), stage(gpu, modules, folder) {}

    /// Reads a launch's file and puts it on the stage. Throws nothing but a Refusal.
    saved::Launch load(const std::filesystem::path& file);

    Gpu& gpu;
    Modules modules;
    Stage stage;
};

void writeRefusal(Collector& collector, LaunchId launch, const Refusal& refusal);

/// One launch of a job, on the stage.
struct Subject {
    const saved::JobLaunch& job;
    const saved::Launch& launch;
    Runnable kernel;
    Workbench& bench;
    Collector& collector;

    /// Limits `replays` of it, for as long as the result lives.
    Watchdog watch(unsigned replays = 1) const;
    /// Runs it once on the memory as it is, and waits for it.
    void run();
    /// Leaves the caches as the launch itself would, and its input as it was.
    void warmUp();
};

/// Puts the launch on the stage, and calls `work`.
void workOn(const saved::JobLaunch& job, Workbench& bench, Collector& collector,
            const std::function<void(Subject&)>& work);

enum class Attempt {
    Done,
    Refused, ///< It cost only that launch.
    Fatal,   ///< The job cannot go on in this process.
};

/// Calls `work`, and writes the records around what it writes. A Refusal costs that launch, and a
/// fault also ends the job.
Attempt attempt(const saved::JobLaunch& job, const Gpu& gpu, Collector& collector,
                const std::function<void()>& work);

/// Attempts `work` for each launch of the job.
void forEachEntry(const saved::ReplayJob& job, Gpu& gpu, Collector& collector,
                  const std::function<void(const saved::JobLaunch&, Workbench&)>& work);

/// The same, with each launch on the stage.
void forEachLaunch(const saved::ReplayJob& job, Gpu& gpu, Collector& collector,
                   const std::function<void(Subject&)>& work);

} // namespace wg::replayer
