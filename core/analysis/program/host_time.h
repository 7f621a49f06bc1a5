// What the host was doing while the GPU had no work.
#pragma once

#include "core/analysis/program/sampled_gaps.h"
#include "core/analysis/program/timed_causes.h"

namespace wg {

/// Reads the work, the calls and the ranges once, as the gaps come in order.
class GapCauses {
public:
    /// Both must outlive it.
    GapCauses(const Activity& activity, const SampledGaps& samples);

    /// Disjoint parts of the gap, in order. The rest of it is the program's own code.
    ///
    /// With samples, it is cut into long calls of CUDA, garbage collections and the code between
    /// them. Without, it has one cause.
    std::vector<ExplainedGap> of(Interval gap);

private:
    /// The CUDA call in which the host spent most of the gap, or else the shortest range that
    /// covers most of it. A range around a whole step says nothing, and is passed over.
    ExplainedGap mainCauseOf(Interval gap);
    std::vector<ExplainedGap> cutUp(Interval gap, const SampledGaps::Bounds& bounds);

    const Activity& activity_;
    const SampledGaps& samples_;
    GapBounds bounds_;
    TimedCauses timed_;
    OpenEvents ranges_;
};

/// All idle time, by its cause in plain words. The tracing is one.
std::map<std::string, double> idleTimeByCause(const Activity& recorded, const SampledGaps& samples);

/// Whether PyTorch made the launches, so that advice should be in its words.
bool usesPyTorch(const Trace& trace);

} // namespace wg
