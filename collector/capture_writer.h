// Writes records to the sink from any thread, and keeps the rule that nothing escapes into the
// program: a failure becomes a record too.
#pragma once

#include "collector/failure.h"
#include "collector/sink.h"
#include "core/capture/frames.h"

#include <mutex>
#include <sys/types.h>

namespace wg::collector {

class CaptureWriter {
public:
    explicit CaptureWriter(Sink& sink);

    /// Calls `fill(FrameWriter&)` under the writer's lock, and hands its frames to the sink in one
    /// piece. Fewer than `leastBytes` wait for the next call.
    template <class Fill>
    void write(Fill fill, std::size_t leastBytes = 0) {
        if (!inOwnProcess()) {
            return;
        }
        const std::scoped_lock lock(mutex_);
        fill(frames_);
        if (frames_.bytes().size() >= leastBytes) {
            sink_.append(frames_.bytes());
            frames_.clear();
        }
    }

    /// Runs `work` and turns whatever it throws into a Problem record. Returns whether it
    /// succeeded. Every function that C code calls goes through this.
    template <class Work>
    bool guarded(Work work) noexcept {
        try {
            work();
            return true;
        } catch (...) {
            return reportCaught();
        }
    }

    void report(const Failure& failure);

    /// False in a forked child, which must not write its parent's records a second time.
    bool inOwnProcess() const;

private:
    /// Only while an exception is being handled. Returns false, as guarded() does.
    bool reportCaught() noexcept;

    Sink& sink_;
    pid_t pid_;
    std::mutex mutex_;
    capture::FrameWriter frames_;
};

} // namespace wg::collector
