#include "replayer/metrics/counter_set.h"

#include <algorithm>
#include <utility>

namespace wg::sampler {
namespace {

struct WantedCounter {
    GpuMetric metric;
    std::vector<const char*> names; ///< Chips differ. The first that one has is taken.
};

/// A share comes in percent, and a rate as the bytes of one sample.
std::vector<WantedCounter> wantedCounters() {
    using enum GpuMetric;
    return {
        {MultiprocessorsActive, {"sm__cycles_active.avg.pct_of_peak_sustained_elapsed"}},
        {TensorCoresActive,
         {"sm__pipe_tensor_cycles_active_realtime.avg.pct_of_peak_sustained_elapsed"}},
        {DramRead, {"dram__bytes_read.sum", "dram__bytes_op_read.sum"}},
        {DramWrite, {"dram__bytes_write.sum", "dram__bytes_op_write.sum"}},
        {BusToGpu, {"pcie__read_bytes.sum", "PCI.TriageCompute.pcie__read_bytes.sum"}},
        {BusFromGpu, {"pcie__write_bytes.sum", "PCI.TriageCompute.pcie__write_bytes.sum"}},
    };
}

} // namespace

CounterSet::CounterSet(const Cupti& cupti, std::string chip, std::vector<std::uint8_t> availability)
    : cupti_(cupti), chip_(std::move(chip)), availability_(std::move(availability)) {
    for (const WantedCounter& wanted : wantedCounters()) {
        const auto isAdded = [&](const char* name) { return tryToAdd(wanted.metric, name); };
        if (std::ranges::none_of(wanted.names, isAdded)) {
            lacking_.push_back(wanted.metric);
        }
    }
    if (metrics_.empty()) {
        throw collector::Failure("CUPTI can sample none of the counters on a " + chip_,
                                 capture::Problem::Unsupported);
    }
}

bool CounterSet::tryToAdd(GpuMetric metric, const char* name) {
    std::vector<const char*> names = names_;
    names.push_back(name);
    auto schedule = scheduleAtOnce(names);
    if (!schedule) {
        return false;
    }
    schedule_ = std::move(*schedule);
    names_ = std::move(names);
    metrics_.push_back(metric);
    return true;
}

std::shared_ptr<CUpti_Profiler_Host_Object> CounterSet::makeHost() const {
    CUpti_Profiler_Host_Initialize_Params start{
        .structSize = CUpti_Profiler_Host_Initialize_Params_STRUCT_SIZE,
        .profilerType = CUPTI_PROFILER_TYPE_PM_SAMPLING,
        .pChipName = chip_.c_str(),
        .pCounterAvailabilityImage = availability_.empty() ? nullptr : availability_.data()};
    cupti_.profilerHostInitialize(&start);
    return {start.pHostObject, [&cupti = cupti_](CUpti_Profiler_Host_Object* host) {
                CUpti_Profiler_Host_Deinitialize_Params end{
                    .structSize = CUpti_Profiler_Host_Deinitialize_Params_STRUCT_SIZE,
                    .pHostObject = host};
                cupti.profilerHostDeinitialize.unchecked(&end);
            }};
}

/// Each try needs a host object of its own, because metrics cannot be taken out of one again.
std::optional<CounterSet::Schedule>
CounterSet::scheduleAtOnce(std::vector<const char*> names) const {
    Schedule schedule{.host = makeHost()};
    CUpti_Profiler_Host_ConfigAddMetrics_Params add{
        .structSize = CUpti_Profiler_Host_ConfigAddMetrics_Params_STRUCT_SIZE,
        .pHostObject = schedule.host.get(),
        .ppMetricNames = names.data(),
        .numMetrics = names.size()};
    CUpti_Profiler_Host_GetConfigImageSize_Params size{
        .structSize = CUpti_Profiler_Host_GetConfigImageSize_Params_STRUCT_SIZE,
        .pHostObject = schedule.host.get()};
    if (!cupti_.profilerHostConfigAddMetrics.succeeds(&add) ||
        !cupti_.profilerHostGetConfigImageSize.succeeds(&size)) {
        return std::nullopt;
    }
    schedule.configuration.resize(size.configImageSize);
    CUpti_Profiler_Host_GetConfigImage_Params image{
        .structSize = CUpti_Profiler_Host_GetConfigImage_Params_STRUCT_SIZE,
        .pHostObject = schedule.host.get(),
        .configImageSize = schedule.configuration.size(),
        .pConfigImage = schedule.configuration.data()};
    cupti_.profilerHostGetConfigImage(&image);

    CUpti_Profiler_Host_GetNumOfPasses_Params passes{
        .structSize = CUpti_Profiler_Host_GetNumOfPasses_Params_STRUCT_SIZE,
        .configImageSize = schedule.configuration.size(),
        .pConfigImage = schedule.configuration.data()};
    cupti_.profilerHostGetNumOfPasses(&passes);
    if (passes.numOfPasses != 1) {
        return std::nullopt;
    }
    return schedule;
}

std::vector<double> CounterSet::evaluate(const std::vector<std::uint8_t>& image, std::size_t sample,
                                         Nanoseconds duration) {
    std::vector<double> values(names_.size());
    CUpti_Profiler_Host_EvaluateToGpuValues_Params evaluation{
        .structSize = CUpti_Profiler_Host_EvaluateToGpuValues_Params_STRUCT_SIZE,
        .pHostObject = schedule_.host.get(),
        .pCounterDataImage = image.data(),
        .counterDataImageSize = image.size(),
        .rangeIndex = sample,
        .ppMetricNames = names_.data(),
        .numMetrics = names_.size(),
        .pMetricValues = values.data()};
    cupti_.profilerHostEvaluateToGpuValues(&evaluation);
    for (std::size_t i = 0; i < values.size(); ++i) {
        if (kindOf(metrics_[i]).unit == gpu_units::gigabytesPerSecond) {
            values[i] /= static_cast<double>(duration); // a byte a nanosecond is a GB/s
        }
    }
    return values;
}

} // namespace wg::sampler
