// Projects NVTX ranges onto the GPU. For each range and device, a GpuRange covers the work that the
// range's thread started while it was open. One sweep through time does it, and holds only the
// ranges that are open.
#pragma once

#include "core/session/write/deriver.h"
#include "core/session/write/sorter.h"

namespace wg {

class GpuRanges {
public:
    GpuRanges(const Trace& trace, const fs::path& beside)
        : trace_(trace), ranges_(beside), startedWork_(beside) {}

    /// All ranges come before any work.
    void addRange(const Event& range);
    void addStartedWork(const Event& call, int device, const WorkExtent& work);

    void finish(Deriver& deriver);

    /// What one call started on one device.
    struct StartedWork {
        Nanoseconds callStart = 0;
        std::uint32_t thread = 0; ///< The call's track.
        int device = 0;
        WorkExtent work;
    };

private:
    struct ByCall {
        static Nanoseconds leadingKey(const StartedWork& started) { return started.callStart; }
        bool operator()(const StartedWork& a, const StartedWork& b) const {
            return a.callStart < b.callStart;
        }
    };

    const Trace& trace_;
    std::vector<bool> hasRanges_; ///< By track.
    Sorter<Event, StartsBefore> ranges_;
    Sorter<StartedWork, ByCall> startedWork_;
};

} // namespace wg
