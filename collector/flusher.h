// When the timeline's records go from CUPTI to the capture.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>

namespace wg::collector {

/// CUPTI's own periodic flush hands over full buffers only, so a crash would lose the rest.
/// A forced flush frees all finished records but drops those of running kernels, and so is kept for
/// the end. Any flush waits while the program is in a call such as cudaFree, so saving has a thread
/// apart from it.
class Flusher {
public:
    struct Steps {
        std::function<void(bool forced)> flush;
        /// Writes what can be had without a flush, and returns whether it could. Never called twice
        /// at once.
        std::function<bool(bool isStalled, bool withBacklog)> save;
        std::function<bool()> hasLastCall;
    };

    explicit Flusher(Steps steps) : steps_(std::move(steps)) {}

    // The bodies of two threads, which return after finish().
    void saveOften();
    void serveFlushes();

    void finish();

private:
    bool flushAndSave(bool isLast);
    bool awaitFlush(std::chrono::milliseconds patience);

    Steps steps_;
    std::mutex saving_; ///< Before `mutex_`.
    bool wasForced_ = false;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::optional<bool> askedFlush_; ///< Whether it is forced. Empty once it has returned.
    bool finished_ = false;          ///< Changed under both locks.
};

} // namespace wg::collector
