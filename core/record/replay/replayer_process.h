// One process of the replayer, from the recorder's side of core/saved/replay_job.h.
#pragma once

#include "core/base/file_descriptor.h"
#include "core/base/process.h"
#include "core/capture/frames.h"
#include "core/record/replay/refusals.h"
#include "core/saved/archive.h"

namespace wg {

/// What a replayer's capture says besides figures.
struct ReplayReport {
    std::string processKey; ///< Of its capture.
    std::map<LaunchId, capture::Replayed> replayed;
    Refusals refused;
    std::optional<LaunchId> lastBegun;
    /// Why it could not do its task at all, for the user, or nothing.
    std::string failure;
    capture::Problem::Cause failureCause = capture::Problem::Other;
    /// Empty if it finished its job. Otherwise as in "The replayer was killed by signal 11".
    std::string ending;
    std::string log; ///< The end of what it printed, which includes the kernels' printf.
    double seconds = 0;
};

class ReplayerProcess {
public:
    /// Starts it, so that it gets ready while others work. `folder` is made. `device` is the GPU's
    /// ordinal in `environment`. Throws if it cannot start.
    ReplayerProcess(std::string_view task, const capture::FrameWriter& plan, fs::path folder,
                    int device, Environment environment);
    /// Kills it, and waits until it has gone, with its memory on the GPU.
    ~ReplayerProcess();
    ReplayerProcess(const ReplayerProcess&) = delete;
    ReplayerProcess& operator=(const ReplayerProcess&) = delete;

    const fs::path& folder() const { return folder_; }

    /// Once. Hands it the job's bytes, and returns when it is done, has ended, or the user has
    /// asked to stop.
    ReplayReport run(std::string_view job);
    /// Does not wait for it.
    void kill() const;
    /// Nor will the destructor: taking a context down lasts some tenths of a second.
    void abandon();

private:
    /// Empty while it lives.
    std::string ending();
    bool isDone() const;

    fs::path folder_;
    FileDescriptor input_;
    pid_t process_ = 0;
    std::optional<int> status_; ///< Once it has been waited for.
};

template <class Job>
std::string bytesOfJob(const Job& job) {
    saved::ArchiveWriter writer;
    writer(job);
    return writer.bytes();
}

} // namespace wg
