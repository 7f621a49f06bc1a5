// What the host was doing while the GPU had no work.
#pragma once

#include "core/timeline/activity.h"

namespace wg {

/// Many times what a launch takes, so the host did something else.
inline constexpr Nanoseconds longGap = 100'000;

struct GapCause {
    enum Kind : std::uint8_t {
        Call,
        Range,
        OwnCode,
        NotTheHost, ///< The work that ends the gap was queued before it began.
    };

    Kind kind = OwnCode;
    std::string_view name; ///< Of the call or the range, as the trace has it.

    /// "cudaMalloc", "the range \"load\"", "the data loader" or "the program's own code".
    std::string describe() const;
    bool isDataLoader() const;
    auto operator<=>(const GapCause&) const = default;
};

struct ExplainedGap {
    GapCause cause;
    Interval time; ///< The part of the gap that a range covers; for other causes, all of it.
};

/// Reads the work, the calls and the ranges once, as the gaps come in order.
class GapCauses {
public:
    explicit GapCauses(const Activity& activity);

    /// The CUDA call in which the host spent most of the gap, or else the shortest range that
    /// covers most of it. A range around a whole step says nothing, and is passed over.
    ExplainedGap of(Interval gap);

private:
    const Activity& activity_;
    EventStream work_, calls_, ranges_;
    std::vector<Event> openCalls_, openRanges_;
};

/// All idle time, by its cause in plain words. The tracing is one.
std::map<std::string, double> idleTimeByCause(const Activity& recorded);

/// Whether PyTorch made the launches, so that advice should be in its words.
bool usesPyTorch(const Trace& trace);

} // namespace wg
