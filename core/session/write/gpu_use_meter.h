// Adds up how busy each GPU was while the events pass by, so that a verdict needs no scan.
#pragma once

#include "core/session/write/deriver.h"

#include <map>

namespace wg {

class GpuUseMeter {
public:
    /// The correlations of each process's pauses. A pause is between two calls, wherever the work
    /// that those calls started lies in time.
    using Pauses = std::map<std::uint32_t, std::vector<std::uint32_t>>;

    GpuUseMeter(const Trace& trace, Pauses pauses);

    /// Events come in order. Those that are not the program's GPU work are passed over.
    void add(const Event& event);
    std::vector<GpuUse> finish();

private:
    struct Gpu {
        GpuUse use;
        bool hasWork = false;
        /// When the kernels and the copies so far have ended.
        Nanoseconds kernelsEnd = allTime.start, copiesEnd = allTime.start;
        const std::vector<std::uint32_t>* pauses = nullptr;
        std::ptrdiff_t pausesBeforeLatest = 0;
    };

    Pauses pauses_;
    std::map<GpuPlace, Gpu> gpus_;
    std::vector<Gpu*> gpuOfSeries_; ///< Null for a series that is no work.
};

} // namespace wg
