// Keeps a callback from handling the calls that it makes itself.
#pragma once

namespace wg::collector {

/// Marks the calling thread as inside one of our callbacks, for as long as it lives. CUPTI calls us
/// for our own calls of the driver too, and launches kernels of its own from them.
class ReentryGuard {
public:
    ReentryGuard() : isNested_(isInside) { isInside = true; }
    ~ReentryGuard() { isInside = isNested_; }
    ReentryGuard(const ReentryGuard&) = delete;
    ReentryGuard& operator=(const ReentryGuard&) = delete;

    bool isNested() const { return isNested_; }

private:
    static inline thread_local bool isInside = false;

    bool isNested_;
};

} // namespace wg::collector
