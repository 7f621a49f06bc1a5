// Reads one GPU's clocks, power, temperature and throttling from NVML, which any user may.
#pragma once

#include "replayer/metrics/level_log.h"
#include "replayer/metrics/sampling_api.h"

#include <set>

namespace wg::sampler {

class SensorReader {
public:
    /// Throws a Failure if NVML is missing, or does not know the GPU.
    SensorReader(const Nvml& nvml, const std::string& pciBusId, LevelLog& log);

    /// Each reading is taken to hold since the call before. Throws only if NVML lacks a function.
    void read(Nanoseconds now);
    /// Reports the sensors that never answered.
    void finish();

private:
    std::optional<double> megahertzOf(nvml::Clock clock) const;
    std::optional<double> watts() const;
    std::optional<double> celsius() const;

    const Nvml& nvml_;
    LevelLog& log_;
    nvml::Device device_ = nullptr;
    std::optional<Nanoseconds> readAt_;
    std::set<GpuMetric> asked_, answered_;
};

} // namespace wg::sampler
