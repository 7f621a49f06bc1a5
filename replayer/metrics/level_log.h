// Turns one GPU's readings into the records of a capture, of which there are far fewer. Equal
// readings in a row become one record. And each time a metric has had another 100,000 records,
// twice as many readings are averaged for one, so a capture grows with the logarithm of the run's
// time.
#pragma once

#include "core/capture/frames.h"
#include "core/capture/gpu_sampling.h"

namespace wg::sampler {

class LevelLog {
public:
    static constexpr std::uint64_t recordsBeforeThinning = 100'000;

    /// `frames` must outlive it.
    LevelLog(capture::FrameWriter& frames, int device) : frames_(frames), device_(device) {}

    /// Readings that lie wholly outside are dropped.
    void keepOnly(Nanoseconds from, Nanoseconds until);

    /// `value` is the mean over that time, in the metric's unit. A metric's readings come in order.
    void add(GpuMetric metric, Nanoseconds start, Nanoseconds end, double value);
    void report(capture::SamplingProblem::Effect effect, std::string_view detail = {},
                capture::Problem::Cause cause = capture::Problem::Other);
    /// Writes the records that could still have grown.
    void finish();

private:
    /// Readings that follow each other without a gap.
    struct Group {
        Nanoseconds start = 0, end = 0;
        double levelTimesTime = 0;
        std::uint64_t readings = 0;
    };
    struct OfMetric {
        Group group;
        std::optional<capture::GpuLevel> latest; ///< Not written yet.
        std::uint64_t written = 0;

        std::uint64_t groupSize() const {
            return std::uint64_t{1} << (written / recordsBeforeThinning);
        }
    };

    void closeGroup(GpuMetric metric);
    void writeLatest(OfMetric& state);
    OfMetric& stateOf(GpuMetric metric) { return metrics_.at(static_cast<std::size_t>(metric)); }

    capture::FrameWriter& frames_;
    int device_;
    Nanoseconds from_ = 0, until_ = INT64_MAX;
    std::array<OfMetric, gpuMetricKinds.size()> metrics_;
};

} // namespace wg::sampler
