// The thread that samples all others of the process, and writes them to a file of its own
// (core/capture/host_records.h). It needs neither CUDA nor a capture.
#pragma once

#include "collector/host/thread_watch.h"

#include <condition_variable>
#include <mutex>
#include <thread>

namespace wg::collector {

/// Safe to call from any thread.
class Sampler {
public:
    /// The one of this process, which is started now unless it has been. Null if it cannot be. It
    /// stops when the process exits. A forked child has none until it asks.
    static Sampler* startInProcess(const std::string& folder) noexcept;
    static Sampler* ofProcess();

    /// Creates its file in the run's folder, and starts. Throws if it cannot.
    explicit Sampler(const std::string& folder);
    ~Sampler() { pause(); }
    Sampler(const Sampler&) = delete;
    Sampler& operator=(const Sampler&) = delete;

    /// Writes all that it has, and ends its thread.
    void pause();
    void resume();

    void add(const capture::Collection& collection);
    void nameThread(std::uint32_t thread, std::string name);

private:
    void run();
    /// Returns false when it is time to pause.
    bool awaitRound();
    void takeWhatWasAdded();
    void write();

    std::string path_;

    std::mutex controlMutex_; ///< For pause() and resume().
    std::thread thread_;

    std::mutex mutex_; ///< Guards the four below.
    std::condition_variable wake_;
    bool wantsPause_ = false;
    std::vector<capture::Collection> collections_;
    std::vector<std::pair<std::uint32_t, std::string>> names_;

    // The thread has these to itself.
    capture::FrameWriter frames_;
    ThreadWatch watch_;
    bool isTorn_ = false; ///< A write failed, and nothing may follow a part of a frame.
};

} // namespace wg::collector
