// The functions of the driver, CUPTI and NVML that only the sampler calls, in the manner of
// collector/cuda/cuda_api.h. None of them changes a setting of the GPU.
#pragma once

#include "collector/cuda/cuda_api.h"

#include <cupti_pmsampling.h>

#include <cstdint>

namespace wg::sampler {

struct Driver : collector::Driver {
    using collector::Driver::Driver;

    Function<decltype(cuDeviceGetUuid_v2)> deviceGetUuid{this, "cuDeviceGetUuid_v2"};
    Function<decltype(cuDeviceGetPCIBusId)> deviceGetPciBusId{this, "cuDeviceGetPCIBusId"};
};

struct Cupti : collector::Cupti {
    using collector::Cupti::Cupti;

    Function<decltype(cuptiProfilerHostDeinitialize)> profilerHostDeinitialize{
        this, "cuptiProfilerHostDeinitialize"};
    Function<decltype(cuptiProfilerHostGetNumOfPasses)> profilerHostGetNumOfPasses{
        this, "cuptiProfilerHostGetNumOfPasses"};

    Function<decltype(cuptiPmSamplingCounterDataGetSampleInfo)> pmSamplingGetSampleInfo{
        this, "cuptiPmSamplingCounterDataGetSampleInfo"};
    Function<decltype(cuptiPmSamplingCounterDataImageInitialize)> pmSamplingImageInitialize{
        this, "cuptiPmSamplingCounterDataImageInitialize"};
    Function<decltype(cuptiPmSamplingDecodeData)> pmSamplingDecodeData{this,
                                                                       "cuptiPmSamplingDecodeData"};
    Function<decltype(cuptiPmSamplingDisable)> pmSamplingDisable{this, "cuptiPmSamplingDisable"};
    Function<decltype(cuptiPmSamplingEnable)> pmSamplingEnable{this, "cuptiPmSamplingEnable"};
    Function<decltype(cuptiPmSamplingGetCounterAvailability)> pmSamplingGetCounterAvailability{
        this, "cuptiPmSamplingGetCounterAvailability"};
    Function<decltype(cuptiPmSamplingGetCounterDataInfo)> pmSamplingGetCounterDataInfo{
        this, "cuptiPmSamplingGetCounterDataInfo"};
    Function<decltype(cuptiPmSamplingGetCounterDataSize)> pmSamplingGetCounterDataSize{
        this, "cuptiPmSamplingGetCounterDataSize"};
    Function<decltype(cuptiPmSamplingSetConfig)> pmSamplingSetConfig{this,
                                                                     "cuptiPmSamplingSetConfig"};
    Function<decltype(cuptiPmSamplingStart)> pmSamplingStart{this, "cuptiPmSamplingStart"};
    Function<decltype(cuptiPmSamplingStop)> pmSamplingStop{this, "cuptiPmSamplingStop"};
};

/// NVML comes with the driver, and its interface is stable. The little that is used of it is
/// declared here, so that building needs no further part of the toolkit.
namespace nvml {

inline constexpr const char* library = "libnvidia-ml.so.1";

using Result = int;
using Device = struct OpaqueDevice*;

enum class Clock : int { Multiprocessors = 1, Memory = 2 };
enum class Thermometer : int { Die = 0 };

/// Why the clocks are low. NVML has further bits, for an idle GPU and for the user's settings.
namespace reasons {
inline constexpr std::uint64_t powerCap = 0x4, powerBrake = 0x80;
inline constexpr std::uint64_t heatInSoftware = 0x20, heatInHardware = 0x40;
} // namespace reasons

/// nvmlFieldValue_t, for a field that is an unsigned int.
struct Field {
    static constexpr std::uint32_t milliwattsNow = 186;
    static constexpr int unsignedType = 1;

    std::uint32_t id = 0, scope = 0;
    std::int64_t timestamp = 0, latency = 0;
    int type = 0;
    Result result = 0;
    std::uint32_t value = 0, restOfValue = 0;
};
static_assert(sizeof(Field) == 40);

} // namespace nvml

struct Nvml : collector::Api<nvml::Result> {
    explicit Nvml(collector::Library& library) : Api(library), library_(library) {}

    collector::Failure failureOf(nvml::Result result, const char* call) const override {
        using Describe = const char*(nvml::Result);
        const auto describe = reinterpret_cast<Describe*>(library_.find("nvmlErrorString"));
        return collector::Failure(std::string(call) + ": " +
                                  std::string(collector::textOf(describe(result))));
    }

    Function<nvml::Result()> init{this, "nvmlInit_v2"};
    Function<nvml::Result(const char*, nvml::Device*)> getHandleByPciBusId{
        this, "nvmlDeviceGetHandleByPciBusId_v2"};
    Function<nvml::Result(nvml::Device, nvml::Clock, unsigned*)> getClockInfo{
        this, "nvmlDeviceGetClockInfo"};
    Function<nvml::Result(nvml::Device, unsigned*)> getPowerUsage{this, "nvmlDeviceGetPowerUsage"};
    Function<nvml::Result(nvml::Device, int, nvml::Field*)> getFieldValues{
        this, "nvmlDeviceGetFieldValues"};
    Function<nvml::Result(nvml::Device, nvml::Thermometer, unsigned*)> getTemperature{
        this, "nvmlDeviceGetTemperature"};
    /// Under its older name, which drivers before 535 have too.
    Function<nvml::Result(nvml::Device, std::uint64_t*)> getThrottleReasons{
        this, "nvmlDeviceGetCurrentClocksThrottleReasons"};

private:
    collector::Library& library_;
};

} // namespace wg::sampler
