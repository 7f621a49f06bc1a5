#include "collector/flusher.h"

#include <thread>

namespace wg::collector {
namespace {

using namespace std::chrono_literals;

/// A record reaches the file within three periods of its end.
constexpr auto period = 200ms;

} // namespace

void Flusher::saveOften() {
    while (flushAndSave(false)) {
        std::this_thread::sleep_for(period);
    }
}

void Flusher::serveFlushes() {
    for (std::unique_lock lock(mutex_); !finished_;) {
        if (!askedFlush_) {
            changed_.wait(lock);
            continue;
        }
        const bool forced = *askedFlush_;
        lock.unlock();
        steps_.flush(forced);
        lock.lock();
        askedFlush_.reset();
        changed_.notify_all();
    }
}

void Flusher::finish() {
    flushAndSave(true);
}

bool Flusher::awaitFlush(std::chrono::milliseconds patience) {
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, patience, [&] { return !askedFlush_; });
}

bool Flusher::flushAndSave(bool isLast) {
    const std::scoped_lock saving(saving_);
    if (finished_) {
        return false;
    }
    const bool forced = isLast || steps_.hasLastCall();
    const auto change = [&](const auto& assign) {
        const std::scoped_lock lock(mutex_);
        assign();
        changed_.notify_all();
    };
    change([&] { askedFlush_ = forced; });
    // After a forced flush the backlog would say that none is left.
    for (auto patience = period; !awaitFlush(patience); patience = 0ms) {
        steps_.save(true, !wasForced_);
        std::this_thread::sleep_for(
            period / 2); // a record is safe to read once it has been there for a while
    }
    const bool saved = steps_.save(false, !wasForced_);
    wasForced_ = forced;
    change([&] { finished_ = isLast; });
    return saved;
}

} // namespace wg::collector
