// The hardware metrics of the plan that one chip has: CUPTI's schedule for reading their counters,
// and the arithmetic from counters to metrics. None of it touches the GPU.
#pragma once

#include "collector/collector.h"

#include <map>
#include <string>
#include <vector>

namespace wg::collector {

class ChipMetrics {
public:
    /// Reports each metric that the user asked for and the chip lacks. Throws
    /// if it has none at all.
    ChipMetrics(Collector& collector, std::uint32_t device);

    /// Not const, because CUPTI's parameters are not. The texts are the plan's.
    std::vector<const char*>& names() { return names_; }
    const std::vector<std::uint8_t>& schedule() const { return schedule_; }

    /// A value for each of the names, from the counters of the kernel with that index.
    std::vector<double> evaluate(const std::vector<std::uint8_t>& counters, std::size_t kernel);

private:
    void addToSchedule(std::vector<const char*>& group);
    void makeSchedule();

    /// The whole names that this chip has with the same base.
    std::vector<std::string> relativesOf(const std::string& name);
    const std::vector<std::string>& basesOf(CUpti_MetricType type);
    bool chipHas(const std::string& name);
    Failure unknownMetric(const std::string& name);

    const Cupti& cupti_;
    CUpti_Profiler_Host_Object* host_ = nullptr;
    std::map<CUpti_MetricType, std::vector<std::string>> bases_;
    std::vector<const char*> names_;
    std::vector<std::uint8_t> schedule_;
};

} // namespace wg::collector
