// The code that the host ran in the GPU's idle gaps, from the samples of its threads.
//
// A gap of several sampling periods is cut by the samples themselves. A shorter one has a sample
// only now and then. Those that end with the same line's launch are taken to be alike, and each is
// cut in the proportions of all their samples together.
#pragma once

#include "core/analysis/program/gap_cause.h"
#include "core/timeline/activity.h"

namespace wg {

class SampledGaps {
public:
    /// Learns from the activity's short gaps, for which it reads its work and its calls once if the
    /// session has samples. It then serves for any part of the run.
    explicit SampledGaps(const Activity& activity);

    /// The pieces of work on both sides of a gap.
    struct Bounds {
        Event before, after;
    };

    /// Whether its own samples can tell what happened when.
    bool isLong(Interval gap) const;
    /// The pieces of `part` of a gap that have a cause, in order.
    std::vector<ExplainedGap> explain(Interval part, Interval gap, const Bounds& bounds) const;

    /// The line in which the data loader's workers spent most of this time. 0 if it is unknown.
    HostFrameId lineOfWorkers(Interval time) const;

private:
    /// The samples that fell into short gaps of one kind.
    struct Sightings {
        std::uint64_t count = 0;
        Nanoseconds all = 0; ///< The time that they stand for.
        /// By the cause and the line. Each one's time is as long as its samples stand for.
        std::map<std::pair<GapCause, HostFrameId>, ExplainedGap> byPlace;
    };

    /// `timed` are the parts of the gap that have a cause already.
    void sight(Interval gap, const Bounds& bounds, const std::vector<ExplainedGap>& timed);
    HostFrameId lineOfLaunch(const Bounds& bounds) const;
    /// Those of the thread that ends the gap. If that has no line to show, as PyTorch's thread of
    /// backward passes has none, they are those of the main thread.
    std::vector<HostSample> samplesIn(Interval gap, const Bounds& bounds) const;
    ExplainedGap explainSample(const HostSample& sample, const Bounds& bounds) const;
    std::vector<ExplainedGap> shareOut(Interval part, const Bounds& bounds) const;

    const Trace& trace_;
    const HostTrace& host_;
    std::uint32_t process_;
    bool hasExactTimes_;
    std::map<HostFrameId, Sightings> sightings_; ///< By the line whose launch ends the gaps.
};

/// Follows an activity's work, as its gaps come in order.
class GapBounds {
public:
    explicit GapBounds(const Activity& activity);

    /// Nothing if no work follows.
    std::optional<SampledGaps::Bounds> of(Interval gap);

private:
    EventStream work_;
    std::optional<Event> last_;
};

} // namespace wg
