// What the writer's stages share for adding events of their own.
#pragma once

#include "core/session/trace.h"

#include <functional>

namespace wg {

/// Some pieces of GPU work.
struct WorkExtent {
    Interval time = noTime;
    std::int64_t pieces = 0;

    void include(const WorkExtent& other) {
        time.include(other.time);
        pieces += other.pieces;
    }
};

/// Where derived events go.
class Deriver {
public:
    virtual ~Deriver() = default;

    /// A series like `model`, on the GPU's track for what belongs to no stream. It may move the
    /// trace's other series and tracks.
    virtual SeriesId addSeries(GpuPlace gpu, Series model) = 0;
    /// The same on the model's own track.
    virtual SeriesId addSeries(Series model) = 0;
    /// In any order.
    virtual void add(const Event& event) = 0;
};

} // namespace wg
