// Hardware counters, through CUPTI's Range Profiler, which replays each wanted launch as often as
// they need.
#include "collector/cache_sweeper.h"
#include "collector/launch_hooks.h"
#include "collector/libraries.h"

#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>

#include <cmath>

namespace wg::collector {
namespace {

/// The metrics of the plan that one chip has, and CUPTI's schedule for reading them.
class ChipMetrics {
public:
    explicit ChipMetrics(const Bracket& bracket) {
        initializeProfiler();
        CUpti_Profiler_Host_Initialize_Params host{
            CUpti_Profiler_Host_Initialize_Params_STRUCT_SIZE, nullptr,
            CUPTI_PROFILER_TYPE_RANGE_PROFILER, chipName(bracket.device)};
        WG_CUPTI(cuptiProfilerHostInitialize, &host);
        host_ = host.pHostObject;
        for (const auto& metric : Collector::instance().metrics()) {
            if (chipHas(metric.name)) {
                names.push_back(metric.name.c_str());
            } else if (metric.askedByUser) {
                reportUnknown(metric.name);
            }
        }
        if (names.empty()) {
            throw Failure("this GPU has none of the counters that were asked for",
                          capture::Problem::Unsupported);
        }

        // In one call: CUPTI gives the metrics of each call replays of their own.
        CUpti_Profiler_Host_ConfigAddMetrics_Params add{
            CUpti_Profiler_Host_ConfigAddMetrics_Params_STRUCT_SIZE, nullptr, host_, names.data(),
            names.size()};
        WG_CUPTI(cuptiProfilerHostConfigAddMetrics, &add);
        CUpti_Profiler_Host_GetConfigImageSize_Params size{
            CUpti_Profiler_Host_GetConfigImageSize_Params_STRUCT_SIZE, nullptr, host_};
        WG_CUPTI(cuptiProfilerHostGetConfigImageSize, &size);
        schedule.resize(size.configImageSize);
        CUpti_Profiler_Host_GetConfigImage_Params image{
            CUpti_Profiler_Host_GetConfigImage_Params_STRUCT_SIZE, nullptr, host_, schedule.size(),
            schedule.data()};
        WG_CUPTI(cuptiProfilerHostGetConfigImage, &image);
    }

    std::vector<double> evaluate(const std::vector<std::uint8_t>& counters) {
        std::vector<double> values(names.size());
        CUpti_Profiler_Host_EvaluateToGpuValues_Params evaluation{
            CUpti_Profiler_Host_EvaluateToGpuValues_Params_STRUCT_SIZE,
            nullptr,
            host_,
            counters.data(),
            counters.size(),
            0,
            names.data(),
            names.size(),
            values.data()};
        WG_CUPTI(cuptiProfilerHostEvaluateToGpuValues, &evaluation);
        return values;
    }

    std::vector<const char*> names;
    std::vector<std::uint8_t> schedule;

private:
    /// A name is a base and a suffix, as in "dram__bytes" and ".sum.per_second".
    static std::string baseOf(const std::string& name) { return name.substr(0, name.find('.')); }

    /// The whole names that this chip has with the same base.
    std::vector<std::string> relativesOf(const std::string& name) const {
        const std::string base = baseOf(name);
        std::vector<std::string> relatives;
        for (const auto& [type, suffix] :
             {std::pair{CUPTI_METRIC_TYPE_COUNTER, ".sum"},
              {CUPTI_METRIC_TYPE_RATIO, ".ratio"},
              {CUPTI_METRIC_TYPE_THROUGHPUT, ".avg.pct_of_peak_sustained_elapsed"}}) {
            if (std::ranges::count(basesOf(type), base) == 0) {
                continue;
            }
            const std::string whole = base + suffix; // CUPTI 12 refuses a bare base
            CUpti_Profiler_Host_GetSubMetrics_Params suffixes{
                CUpti_Profiler_Host_GetSubMetrics_Params_STRUCT_SIZE, nullptr, host_, type,
                whole.c_str()};
            WG_CUPTI(cuptiProfilerHostGetSubMetrics, &suffixes);
            for (std::size_t i = 0; i < suffixes.numOfSubmetrics; ++i) {
                relatives.push_back(base + suffixes.ppSubMetrics[i]);
            }
        }
        return relatives;
    }

    const std::vector<std::string>& basesOf(CUpti_MetricType type) const {
        const auto [entry, isNew] = bases_.try_emplace(type);
        if (isNew) {
            CUpti_Profiler_Host_GetBaseMetrics_Params list{
                CUpti_Profiler_Host_GetBaseMetrics_Params_STRUCT_SIZE, nullptr, host_, type};
            WG_CUPTI(cuptiProfilerHostGetBaseMetrics, &list);
            entry->second.assign(list.ppMetricNames, list.ppMetricNames + list.numMetrics);
        }
        return entry->second;
    }

    /// Asked first, because one unknown name spoils the whole schedule.
    bool chipHas(const std::string& name) const {
        return std::ranges::count(relativesOf(name), name) > 0;
    }

    /// Sends the name, then one candidate on each line, from which the recorder picks suggestions.
    void reportUnknown(const std::string& name) const {
        std::string lines = name;
        for (const auto& relative : relativesOf(name)) {
            lines += '\n' + relative;
        }
        const std::string suffix = name.substr(baseOf(name).size());
        if (lines == name) {
            for (const auto& [type, bases] : bases_) {
                for (const auto& base : bases) {
                    lines += '\n' + base + suffix;
                }
            }
        }
        Collector::instance().report(Failure(lines, capture::Problem::UnknownMetric));
    }

    CUpti_Profiler_Host_Object* host_ = nullptr;
    mutable std::map<CUpti_MetricType, std::vector<std::string>> bases_;
};

class CounterReader : public Instrument {
public:
    void begin(const Bracket& bracket) override {
        auto& chip = chips_.try_emplace(bracket.device, bracket).first->second;
        if (context_ != bracket.context) {
            release(context_);
            enable(bracket.context, chip);
            if (Collector::instance().wantsColdCaches()) {
                sweeper_.emplace(bracket.device);
            }
        }
        CUpti_RangeProfiler_CounterDataImage_Initialize_Params clear{
            CUpti_RangeProfiler_CounterDataImage_Initialize_Params_STRUCT_SIZE, nullptr, profiler_,
            counters_.size(), counters_.data()};
        WG_CUPTI(cuptiRangeProfilerCounterDataImageInitialize, &clear);
        CUpti_RangeProfiler_SetConfig_Params config{
            .structSize = CUpti_RangeProfiler_SetConfig_Params_STRUCT_SIZE,
            .pRangeProfilerObject = profiler_,
            .configSize = chip.schedule.size(),
            .pConfig = chip.schedule.data(),
            .counterDataImageSize = counters_.size(),
            .pCounterDataImage = counters_.data(),
            .range = CUPTI_AutoRange,
            .replayMode = CUPTI_KernelReplay,
            .maxRangesPerPass = 1,
            .numNestingLevels = 1,
            .minNestingLevel = 1,
            .targetNestingLevel = 1};
        WG_CUPTI(cuptiRangeProfilerSetConfig, &config);
        if (sweeper_) {
            sweeper_->sweep();
        }
        CUpti_RangeProfiler_Start_Params start{CUpti_RangeProfiler_Start_Params_STRUCT_SIZE,
                                               nullptr, profiler_};
        WG_CUPTI(cuptiRangeProfilerStart, &start);
    }

    void end(const Bracket& bracket) override {
        CUpti_RangeProfiler_Stop_Params stop{CUpti_RangeProfiler_Stop_Params_STRUCT_SIZE, nullptr,
                                             profiler_};
        WG_CUPTI(cuptiRangeProfilerStop, &stop);
        CUpti_RangeProfiler_DecodeData_Params decode{
            CUpti_RangeProfiler_DecodeData_Params_STRUCT_SIZE, nullptr, profiler_};
        WG_CUPTI(cuptiRangeProfilerDecodeData, &decode);
        CUpti_RangeProfiler_GetCounterDataInfo_Params info{
            CUpti_RangeProfiler_GetCounterDataInfo_Params_STRUCT_SIZE, nullptr, counters_.data(),
            counters_.size()};
        WG_CUPTI(cuptiRangeProfilerGetCounterDataInfo, &info);
        if (info.numTotalRanges == 0) {
            return; // the launch call failed
        }

        auto& chip = chips_.at(bracket.device);
        const auto values = chip.evaluate(counters_);
        Collector::instance().write([&](capture::FrameWriter& frames) {
            for (std::size_t i = 0; i < values.size(); ++i) {
                if (std::isfinite(values[i])) {
                    frames.add(capture::Counter{bracket.launches.front()->launch,
                                                frames.text(chip.names[i]), values[i]});
                }
            }
        });
    }

    void release(CUcontext context) override {
        if (!context || context != context_) {
            return;
        }
        context_ = nullptr;
        if (const auto sweeper = std::exchange(sweeper_, std::nullopt)) {
            sweeper->release();
        }
        CUpti_RangeProfiler_Disable_Params disable{CUpti_RangeProfiler_Disable_Params_STRUCT_SIZE,
                                                   nullptr, profiler_};
        WG_CUPTI(cuptiRangeProfilerDisable, &disable);
    }

    std::string_view whyNotGraphs() const override {
        return "CUPTI cannot replay one node of a graph.";
    }

private:
    void enable(CUcontext context, ChipMetrics& chip) {
        CUpti_RangeProfiler_Enable_Params enabling{CUpti_RangeProfiler_Enable_Params_STRUCT_SIZE,
                                                   nullptr, context};
        WG_CUPTI(cuptiRangeProfilerEnable, &enabling);
        context_ = context;
        profiler_ = enabling.pRangeProfilerObject;
        CUpti_RangeProfiler_GetCounterDataSize_Params size{
            CUpti_RangeProfiler_GetCounterDataSize_Params_STRUCT_SIZE,
            nullptr,
            profiler_,
            chip.names.data(),
            chip.names.size(),
            1,
            1};
        WG_CUPTI(cuptiRangeProfilerGetCounterDataSize, &size);
        counters_.resize(size.counterDataSize);
    }

    std::map<std::uint32_t, ChipMetrics> chips_;
    CUcontext context_ = nullptr;
    CUpti_RangeProfiler_Object* profiler_ = nullptr;
    std::vector<std::uint8_t> counters_;
    std::optional<CacheSweeper> sweeper_;
};

} // namespace

AtExit startCountersPass() {
    hookLaunches(std::make_unique<CounterReader>());
    return {};
}

} // namespace wg::collector
