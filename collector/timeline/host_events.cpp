#include "collector/timeline/host_events.h"

#include "collector/cuda/cuda_api.h"

#include <chrono>
#include <sys/syscall.h>
#include <unistd.h>
#include <utility>

namespace wg::collector {
namespace {

/// The thread that fills the queue to this length writes it, which bounds our memory at about 1
/// MiB.
constexpr std::size_t longestQueue = 1 << 14;

/// CUPTI's clock is the same one, so times from before and after it is loaded agree.
Nanoseconds systemTime() {
    return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

} // namespace

HostEvents::HostEvents(const Plan& plan, CaptureWriter& writer)
    : writer_(writer), start_(systemTime()), gate_(plan.choice, plan.range, start_) {}

Nanoseconds HostEvents::now() const {
    const Cupti* const cupti = cupti_;
    if (!cupti) {
        return systemTime();
    }
    std::uint64_t time = 0;
    cupti->getTimestamp.unchecked(&time);
    return static_cast<Nanoseconds>(time);
}

std::uint32_t HostEvents::thread() const {
    // Asked again in a forked child, where the thread has another number and another HostEvents.
    thread_local const HostEvents* askedBy = nullptr;
    thread_local std::uint32_t number = 0;
    if (askedBy != this) {
        askedBy = this;
        number = syscall(SYS_gettid);
    }
    return number;
}

std::uint32_t HostEvents::nextMarker() {
    // A forked child still closes its parent's ranges, so it must go on from its parent's numbers.
    static std::atomic<std::uint32_t> last = 0;
    return ++last;
}

const std::string* HostEvents::keepText(std::string text) {
    const std::scoped_lock lock(mutex_);
    return &*keptTexts_.insert(std::move(text)).first;
}

void HostEvents::queue(const Record& record, std::string name) {
    std::unique_lock lock(mutex_);
    queue_.push_back({record, std::move(name)});
    const bool canWait = isTracingCuda() && queue_.size() < longestQueue;
    lock.unlock();
    if (!canWait) {
        writeQueued();
    }
}

void HostEvents::write(bool atExit) {
    writer_.write([&](capture::FrameWriter& frames) {
        for (Queued& queued : takeQueue()) {
            const auto addNamed = [&](auto& record) {
                if constexpr (requires { record.name; }) {
                    record.name = frames.text(queued.name);
                }
                frames.add(record);
            };
            std::visit(addNamed, queued.record);
        }
        for (const auto& pause : gate_.takePauses(atExit)) {
            frames.add(eventOf(pause, frames));
        }
    });
}

std::vector<HostEvents::Queued> HostEvents::takeQueue() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(queue_, {});
}

capture::Event HostEvents::eventOf(const Gate::Pause& pause, capture::FrameWriter& frames) const {
    capture::Event event{.start = pause.start,
                         .end = pause.end,
                         .value = pause.launches,
                         .kind = EventKind::Pause,
                         .device = -1,
                         .correlation = pause.firstCall,
                         .name = frames.text("Not recorded")};
    if (pause.lasts()) {
        event.end = now();
        event.flags = event_flags::unfinished;
    }
    return event;
}

} // namespace wg::collector
