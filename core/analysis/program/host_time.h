// What the host was doing while the GPU had no work.
#pragma once

#include "core/analysis/program/sampled_gaps.h"

namespace wg {

/// Many times what a launch takes, so the host did something else.
inline constexpr Nanoseconds longGap = 100'000;

/// Reads the work, the calls and the ranges once, as the gaps come in order.
class GapCauses {
public:
    explicit GapCauses(const Activity& activity);

    /// Disjoint parts of the gap, in order. The rest of it is the program's own code.
    ///
    /// With samples, it is cut into long calls of CUDA, garbage collections and the code between
    /// them. Without, it has one cause.
    std::vector<ExplainedGap> of(Interval gap);

    const SampledGaps& samples() const { return samples_; }

private:
    /// The CUDA call in which the host spent most of the gap, or else the shortest range that
    /// covers most of it. A range around a whole step says nothing, and is passed over.
    ExplainedGap mainCauseOf(Interval gap) const;
    /// The calls and the collections, whose times are exact.
    std::vector<ExplainedGap> timedPartsOf(Interval gap) const;
    std::vector<ExplainedGap> cutUp(Interval gap, const SampledGaps::Bounds& bounds) const;
    HostFrameId lineOf(const Event& call) const;

    const Activity& activity_;
    const HostTrace& host_;
    SampledGaps samples_;
    GapBounds bounds_;
    EventStream calls_, ranges_;
    std::vector<Event> openCalls_, openRanges_;
};

/// All idle time, by its cause in plain words. The tracing is one.
std::map<std::string, double> idleTimeByCause(const Activity& recorded);

/// Whether PyTorch made the launches, so that advice should be in its words.
bool usesPyTorch(const Trace& trace);

} // namespace wg
