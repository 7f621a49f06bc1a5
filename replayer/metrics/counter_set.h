// The hardware metrics behind the GPU metrics on one chip: as many as it can count at once, CUPTI's
// configuration for that, and the arithmetic from counters to values. None of it touches the GPU.
#pragma once

#include "core/base/gpu_metrics.h"
#include "replayer/metrics/sampling_api.h"

#include <memory>
#include <vector>

namespace wg::sampler {

class CounterSet {
public:
    /// `availability` is CUPTI's account of what this GPU can count, or empty for all that its chip
    /// has. Throws a Failure if that is none of ours.
    CounterSet(const Cupti& cupti, std::string chip, std::vector<std::uint8_t> availability);

    /// These two are in the same order. Not const, because CUPTI's parameters are not.
    const std::vector<GpuMetric>& metrics() const { return metrics_; }
    std::vector<const char*>& names() { return names_; }
    /// Those that the chip cannot count, or not beside the others.
    const std::vector<GpuMetric>& lacking() const { return lacking_; }
    /// CUPTI keeps a pointer to it for as long as it samples.
    const std::vector<std::uint8_t>& configuration() const { return schedule_.configuration; }

    /// Each metric's value, in its unit, for one sample of a decoded image.
    std::vector<double> evaluate(const std::vector<std::uint8_t>& image, std::size_t sample,
                                 Nanoseconds duration);

private:
    struct Schedule {
        std::shared_ptr<CUpti_Profiler_Host_Object> host;
        std::vector<std::uint8_t> configuration;
    };

    std::shared_ptr<CUpti_Profiler_Host_Object> makeHost() const;
    /// Nothing unless the chip has them all, and counts them in one pass.
    std::optional<Schedule> scheduleAtOnce(std::vector<const char*> names) const;
    bool tryToAdd(GpuMetric metric, const char* name);

    const Cupti& cupti_;
    std::string chip_;
    std::vector<std::uint8_t> availability_;
    std::vector<GpuMetric> metrics_, lacking_;
    std::vector<const char*> names_;
    Schedule schedule_;
};

} // namespace wg::sampler
