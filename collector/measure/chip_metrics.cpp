#include "collector/measure/chip_metrics.h"

#include <algorithm>
#include <array>

namespace wg::collector {
namespace {

/// A name is a base and a suffix, as in "dram__bytes" and ".sum.per_second".
std::string baseOf(const std::string& name) {
    return name.substr(0, name.find('.'));
}

struct MetricType {
    CUpti_MetricType type;
    const char* someSuffix; ///< One that all of the type have: CUPTI 12 refuses a bare base.
};

constexpr std::array metricTypes{
    MetricType{CUPTI_METRIC_TYPE_COUNTER, ".sum"},
    MetricType{CUPTI_METRIC_TYPE_RATIO, ".ratio"},
    MetricType{CUPTI_METRIC_TYPE_THROUGHPUT, ".avg.pct_of_peak_sustained_elapsed"},
};

} // namespace

ChipMetrics::ChipMetrics(Collector& collector, std::uint32_t device)
    : cupti_(collector.cuda().cupti) {
    CUpti_Profiler_Host_Initialize_Params host{
        .structSize = CUpti_Profiler_Host_Initialize_Params_STRUCT_SIZE,
        .profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER,
        .pChipName = cupti_.prepareChip(device)};
    cupti_.profilerHostInitialize(&host);
    host_ = host.pHostObject;

    std::map<std::uint32_t, std::vector<const char*>> groups;
    // Each is checked first, because one unknown name spoils the whole schedule.
    for (const auto& metric : collector.plan().metrics) {
        if (chipHas(metric.name)) {
            names_.push_back(metric.name.c_str());
            groups[metric.group].push_back(metric.name.c_str());
        } else if (metric.askedByUser) {
            collector.writer().report(unknownMetric(metric.name));
        }
    }
    if (names_.empty()) {
        throw Failure("this GPU has none of the counters that were asked for",
                      capture::Problem::Unsupported);
    }
    for (auto& [number, group] : groups) {
        addToSchedule(group);
    }
    makeSchedule();
}

void ChipMetrics::addToSchedule(std::vector<const char*>& group) {
    // In one call: CUPTI gives the metrics of each call replays of their own.
    CUpti_Profiler_Host_ConfigAddMetrics_Params add{
        .structSize = CUpti_Profiler_Host_ConfigAddMetrics_Params_STRUCT_SIZE,
        .pHostObject = host_,
        .ppMetricNames = group.data(),
        .numMetrics = group.size()};
    cupti_.profilerHostConfigAddMetrics(&add);
}

void ChipMetrics::makeSchedule() {
    CUpti_Profiler_Host_GetConfigImageSize_Params size{
        .structSize = CUpti_Profiler_Host_GetConfigImageSize_Params_STRUCT_SIZE,
        .pHostObject = host_};
    cupti_.profilerHostGetConfigImageSize(&size);
    schedule_.resize(size.configImageSize);

    CUpti_Profiler_Host_GetConfigImage_Params image{
        .structSize = CUpti_Profiler_Host_GetConfigImage_Params_STRUCT_SIZE,
        .pHostObject = host_,
        .configImageSize = schedule_.size(),
        .pConfigImage = schedule_.data()};
    cupti_.profilerHostGetConfigImage(&image);
}

std::vector<double> ChipMetrics::evaluate(const std::vector<std::uint8_t>& counters,
                                          std::size_t kernel) {
    std::vector<double> values(names_.size());
    CUpti_Profiler_Host_EvaluateToGpuValues_Params evaluation{
        .structSize = CUpti_Profiler_Host_EvaluateToGpuValues_Params_STRUCT_SIZE,
        .pHostObject = host_,
        .pCounterDataImage = counters.data(),
        .counterDataImageSize = counters.size(),
        .rangeIndex = kernel,
        .ppMetricNames = names_.data(),
        .numMetrics = names_.size(),
        .pMetricValues = values.data()};
    cupti_.profilerHostEvaluateToGpuValues(&evaluation);
    return values;
}

std::vector<std::string> ChipMetrics::relativesOf(const std::string& name) {
    const std::string base = baseOf(name);
    std::vector<std::string> relatives;
    for (const auto& [type, someSuffix] : metricTypes) {
        if (std::ranges::count(basesOf(type), base) == 0) {
            continue;
        }
        const std::string whole = base + someSuffix;
        CUpti_Profiler_Host_GetSubMetrics_Params suffixes{
            .structSize = CUpti_Profiler_Host_GetSubMetrics_Params_STRUCT_SIZE,
            .pHostObject = host_,
            .metricType = type,
            .pMetricName = whole.c_str()};
        cupti_.profilerHostGetSubMetrics(&suffixes);
        for (std::size_t i = 0; i < suffixes.numOfSubmetrics; ++i) {
            relatives.push_back(base + suffixes.ppSubMetrics[i]);
        }
    }
    return relatives;
}

const std::vector<std::string>& ChipMetrics::basesOf(CUpti_MetricType type) {
    const auto [entry, isNew] = bases_.try_emplace(type);
    if (isNew) {
        CUpti_Profiler_Host_GetBaseMetrics_Params list{
            .structSize = CUpti_Profiler_Host_GetBaseMetrics_Params_STRUCT_SIZE,
            .pHostObject = host_,
            .metricType = type};
        cupti_.profilerHostGetBaseMetrics(&list);
        entry->second.assign(list.ppMetricNames, list.ppMetricNames + list.numMetrics);
    }
    return entry->second;
}

bool ChipMetrics::chipHas(const std::string& name) {
    return std::ranges::count(relativesOf(name), name) > 0;
}

/// Its text is the name, then one candidate on each line, from which the recorder picks
/// suggestions: the base's other suffixes, or if the base is unknown, every base with this suffix.
Failure ChipMetrics::unknownMetric(const std::string& name) {
    std::vector<std::string> candidates = relativesOf(name);
    if (candidates.empty()) {
        const std::string suffix = name.substr(baseOf(name).size());
        for (const auto& [type, bases] : bases_) {
            for (const auto& base : bases) {
                candidates.push_back(base + suffix);
            }
        }
    }
    std::string lines = name;
    for (const auto& candidate : candidates) {
        lines += '\n' + candidate;
    }
    return Failure(lines, capture::Problem::UnknownMetric);
}

} // namespace wg::collector
