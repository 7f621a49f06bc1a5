#include "replayer/metrics/sensor_reader.h"

#include <utility>

namespace wg::sampler {
namespace {

/// As a share of the time, which is how several readings are averaged.
std::optional<double> percentThrottled(std::optional<std::uint64_t> reasons, std::uint64_t wanted) {
    if (!reasons) {
        return std::nullopt;
    }
    return (*reasons & wanted) != 0 ? 100 : 0;
}

} // namespace

SensorReader::SensorReader(const Nvml& nvml, const std::string& pciBusId, LevelLog& log)
    : nvml_(nvml), log_(log) {
    nvml_.init();
    nvml_.getHandleByPciBusId(pciBusId.c_str(), &device_);
}

std::optional<double> SensorReader::megahertzOf(nvml::Clock clock) const {
    unsigned megahertz = 0;
    if (!nvml_.getClockInfo.succeeds(device_, clock, &megahertz)) {
        return std::nullopt;
    }
    return megahertz;
}

std::optional<double> SensorReader::watts() const {
    constexpr double milliwattsInOne = 1000;
    nvml::Field field{.id = nvml::Field::milliwattsNow};
    if (nvml_.getFieldValues.succeeds(device_, 1, &field) && field.result == 0 &&
        field.type == nvml::Field::unsignedType) {
        return field.value / milliwattsInOne;
    }
    // Older drivers have only this, which on most GPUs is the mean of the last second.
    unsigned milliwatts = 0;
    if (!nvml_.getPowerUsage.succeeds(device_, &milliwatts)) {
        return std::nullopt;
    }
    return milliwatts / milliwattsInOne;
}

std::optional<double> SensorReader::celsius() const {
    unsigned degrees = 0;
    if (!nvml_.getTemperature.succeeds(device_, nvml::Thermometer::Die, &degrees)) {
        return std::nullopt;
    }
    return degrees;
}

void SensorReader::read(Nanoseconds now) {
    const auto since = std::exchange(readAt_, now);
    if (!since) {
        return;
    }
    const auto log = [&](GpuMetric metric, std::optional<double> value) {
        asked_.insert(metric);
        if (value) {
            answered_.insert(metric);
            log_.add(metric, *since, now, *value);
        }
    };
    log(GpuMetric::MultiprocessorClock, megahertzOf(nvml::Clock::Multiprocessors));
    log(GpuMetric::MemoryClock, megahertzOf(nvml::Clock::Memory));
    log(GpuMetric::Power, watts());
    log(GpuMetric::Temperature, celsius());

    std::optional<std::uint64_t> why;
    if (std::uint64_t bits = 0; nvml_.getThrottleReasons.succeeds(device_, &bits)) {
        why = bits;
    }
    using namespace nvml::reasons;
    log(GpuMetric::ThrottledForPower, percentThrottled(why, powerCap | powerBrake));
    log(GpuMetric::ThrottledForHeat, percentThrottled(why, heatInSoftware | heatInHardware));
}

void SensorReader::finish() {
    for (const GpuMetric metric : asked_) {
        if (!answered_.contains(metric)) {
            log_.report(capture::SamplingProblem::LacksMetric, kindOf(metric).key);
        }
    }
}

} // namespace wg::sampler
