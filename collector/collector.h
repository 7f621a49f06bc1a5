// What every pass has: its plan, its capture file, and the rule that nothing escapes into the
// target.
#pragma once

#include "collector/gate.h"
#include "collector/launch_tracker.h"
#include "core/capture/frames.h"

#include <atomic>
#include <mutex>
#include <set>
#include <stdexcept>
#include <variant>
#include <vector>

namespace wg::collector {

class Failure : public std::runtime_error {
public:
    explicit Failure(const std::string& message,
                     capture::Problem::Cause why = capture::Problem::Other)
        : std::runtime_error(message), cause(why) {}
    capture::Problem::Cause cause;
};

struct MetricRequest {
    std::string name;
    bool askedByUser;
};

class Collector {
public:
    /// Reads the plan in `folder` and starts this process's capture there.
    explicit Collector(const std::string& folder);

    /// The process's collector. C callbacks force it to be global, and it is never destroyed,
    /// because they can still come while the process exits.
    static Collector& instance();

    /// When the process starts CUDA: gives the capture the name that it has in every pass, and
    /// reads which of the process's launches are wanted.
    void claimKey();

    Measurement pass() const { return pass_; }
    const capture::Choice& choice() const { return choice_; }
    Gate& gate() { return *gate_; }
    const std::string& library() const { return library_; }
    const std::vector<MetricRequest>& metrics() const { return metrics_; }
    LaunchTracker& tracker() { return tracker_; }
    bool wantsColdCaches() const { return wantsColdCaches_; }
    bool expectsHang() const { return expectsHang_; }
    /// The recorder is about to kill the process.
    bool hasLastCall() const;

    /// False in a forked child, which has another collector.
    bool inOwnProcess() const;

    /// From now on times come from CUPTI's clock, and the caller sees to it that writeQueued() runs
    /// often.
    using Clock = Nanoseconds (*)();
    void startQueueing(Clock clock) { clock_ = clock; }
    bool usesCuda() const { return clock_ != nullptr; }

    Nanoseconds now() const;
    std::uint32_t thread() const;
    std::uint32_t nextMarker() { return ++markers_; }
    /// Equal texts get the same address, for the life of the process.
    const std::string* keepText(std::string text);

    /// For the target's own threads, which must not wait while a buffer is written.
    using HostRecord = std::variant<capture::Marker, capture::Naming, capture::Event>;
    void queue(const HostRecord& record, std::string name);
    void writeQueued(bool atExit = false);

    /// Calls `fill(FrameWriter&)` and appends its frames to the capture in one write. Fewer than
    /// `leastBytes` wait for the next call.
    template <class Fill>
    void write(Fill fill, std::size_t leastBytes = 0) {
        if (!inOwnProcess()) {
            return;
        }
        const std::scoped_lock lock(mutex_);
        fill(frames_);
        if (frames_.bytes().size() >= leastBytes) {
            flush();
        }
    }

    void report(const Failure& failure);
    void reportOutcome(const WantedLaunch& wanted, std::string_view whyNoFigures = {});

    /// Stores a cubin if it holds a wanted kernel. `identify` is called only then.
    void offerCubin(std::string_view cubin, const std::function<std::uint32_t()>& identify);

    /// Writes the launch counts and the mark of an orderly end.
    void finish();

private:
    void flush();

    std::string folder_, key_;
    Measurement pass_ = Measurement::Timeline;
    capture::Choice choice_;
    std::optional<Gate> gate_;
    std::string library_;
    std::vector<MetricRequest> metrics_;
    bool wantsColdCaches_ = false, expectsHang_ = false;
    LaunchTracker tracker_;
    int pid_;
    int file_ = -1;
    std::mutex mutex_;
    capture::FrameWriter frames_;
    std::atomic<std::size_t> outcomes_ = 0;

    std::atomic<Clock> clock_ = nullptr;
    /// A forked child still closes its parent's ranges, so the two must not use the same numbers.
    static inline std::atomic<std::uint32_t> markers_ = 0;
    std::mutex queueMutex_;
    std::vector<std::pair<HostRecord, std::string>> queued_;
    std::set<std::string> keptTexts_;
};

/// Runs `work` and turns whatever it throws into a Problem record. Returns whether it succeeded.
bool guarded(const std::function<void()>& work) noexcept;

/// A detached thread that takes none of the target's signals.
void startThread(std::function<void()> work);

// Each starts a pass in this process, and returns what has to run when the process exits.
using AtExit = std::function<void()>;
AtExit startTimelinePass();
AtExit startSamplesPass();
AtExit startInstructionsPass();
AtExit startAddressesPass();
AtExit startCountersPass();

} // namespace wg::collector
