// The counters pass. CUPTI's Range Profiler reads hardware counters, and replays each wanted launch
// as often as they need.
#include "collector/measure/cache_sweeper.h"
#include "collector/measure/chip_metrics.h"
#include "collector/measure/meter.h"

#include <cmath>
#include <map>
#include <optional>
#include <vector>

namespace wg::collector {
namespace {

/// It profiles one context at a time, and moves when a wanted launch is in another.
class CounterReader : public Meter {
public:
    explicit CounterReader(Collector& collector)
        : collector_(collector), cupti_(collector.cuda().cupti) {}

    void begin(const Bracket& bracket) override {
        ChipMetrics& chip = chipOf(bracket.device);
        if (context_ != bracket.context) {
            release(context_);
            enable(bracket, chip);
        }
        configureForOneLaunch(chip);
        if (sweeper_) {
            sweeper_->sweep();
        }
        CUpti_RangeProfiler_Start_Params start{.structSize =
                                                   CUpti_RangeProfiler_Start_Params_STRUCT_SIZE,
                                               .pRangeProfilerObject = profiler_};
        cupti_.rangeProfilerStart(&start);
    }

    void end(const Bracket& bracket) override {
        CUpti_RangeProfiler_Stop_Params stop{.structSize =
                                                 CUpti_RangeProfiler_Stop_Params_STRUCT_SIZE,
                                             .pRangeProfilerObject = profiler_};
        cupti_.rangeProfilerStop(&stop);
        CUpti_RangeProfiler_DecodeData_Params decode{
            .structSize = CUpti_RangeProfiler_DecodeData_Params_STRUCT_SIZE,
            .pRangeProfilerObject = profiler_};
        cupti_.rangeProfilerDecodeData(&decode);
        if (hasCounters()) {
            writeMetrics(bracket.launches.front()->launch, chipOf(bracket.device));
        }
    }

    void release(CUcontext context) override {
        if (!context || context != context_) {
            return;
        }
        context_ = nullptr;
        if (sweeper_) {
            sweeper_->release();
            sweeper_.reset();
        }
        CUpti_RangeProfiler_Disable_Params disable{
            .structSize = CUpti_RangeProfiler_Disable_Params_STRUCT_SIZE,
            .pRangeProfilerObject = profiler_};
        cupti_.rangeProfilerDisable(&disable);
    }

    bool measuresGraphs() const override { return false; }
    std::string_view whyNotGraphs() const override {
        return "CUPTI cannot replay one node of a graph.";
    }

private:
    ChipMetrics& chipOf(std::uint32_t device) {
        return chips_.try_emplace(device, collector_, device).first->second;
    }

    void enable(const Bracket& bracket, ChipMetrics& chip) {
        CUpti_RangeProfiler_Enable_Params enable{
            .structSize = CUpti_RangeProfiler_Enable_Params_STRUCT_SIZE, .ctx = bracket.context};
        cupti_.rangeProfilerEnable(&enable);
        context_ = bracket.context;
        profiler_ = enable.pRangeProfilerObject;

        CUpti_RangeProfiler_GetCounterDataSize_Params size{
            .structSize = CUpti_RangeProfiler_GetCounterDataSize_Params_STRUCT_SIZE,
            .pRangeProfilerObject = profiler_,
            .pMetricNames = chip.names().data(),
            .numMetrics = chip.names().size(),
            .maxNumOfRanges = 1,
            .maxNumRangeTreeNodes = 1};
        cupti_.rangeProfilerGetCounterDataSize(&size);
        counters_.resize(size.counterDataSize);

        if (collector_.plan().wantsColdCaches) {
            sweeper_.emplace(collector_.cuda().driver, bracket.device);
        }
    }

    void configureForOneLaunch(const ChipMetrics& chip) {
        CUpti_RangeProfiler_CounterDataImage_Initialize_Params clear{
            .structSize = CUpti_RangeProfiler_CounterDataImage_Initialize_Params_STRUCT_SIZE,
            .pRangeProfilerObject = profiler_,
            .counterDataSize = counters_.size(),
            .pCounterData = counters_.data()};
        cupti_.rangeProfilerCounterDataImageInitialize(&clear);
        CUpti_RangeProfiler_SetConfig_Params config{
            .structSize = CUpti_RangeProfiler_SetConfig_Params_STRUCT_SIZE,
            .pRangeProfilerObject = profiler_,
            .configSize = chip.schedule().size(),
            .pConfig = chip.schedule().data(),
            .counterDataImageSize = counters_.size(),
            .pCounterDataImage = counters_.data(),
            .range = CUPTI_AutoRange,
            .replayMode = CUPTI_KernelReplay,
            .maxRangesPerPass = 1,
            .numNestingLevels = 1,
            .minNestingLevel = 1,
            .targetNestingLevel = 1};
        cupti_.rangeProfilerSetConfig(&config);
    }

    /// There are none if the launch call failed.
    bool hasCounters() const {
        CUpti_RangeProfiler_GetCounterDataInfo_Params info{
            .structSize = CUpti_RangeProfiler_GetCounterDataInfo_Params_STRUCT_SIZE,
            .pCounterDataImage = counters_.data(),
            .counterDataImageSize = counters_.size()};
        cupti_.rangeProfilerGetCounterDataInfo(&info);
        return info.numTotalRanges > 0;
    }

    /// Leaves out those that are no numbers, such as a hit rate without accesses.
    void writeMetrics(LaunchId launch, ChipMetrics& chip) {
        const std::vector<double> values = chip.evaluate(counters_);
        collector_.writer().write([&](capture::FrameWriter& frames) {
            for (std::size_t i = 0; i < values.size(); ++i) {
                if (std::isfinite(values[i])) {
                    frames.add(capture::Counter{.launch = launch,
                                                .name = frames.text(chip.names()[i]),
                                                .value = values[i]});
                }
            }
        });
    }

    Collector& collector_;
    const Cupti& cupti_;
    std::map<std::uint32_t, ChipMetrics> chips_; ///< By device.

    // Of the context that is being profiled.
    CUcontext context_ = nullptr;
    CUpti_RangeProfiler_Object* profiler_ = nullptr;
    std::vector<std::uint8_t> counters_; ///< Of one launch, in CUPTI's own layout.
    std::optional<CacheSweeper> sweeper_;
};

} // namespace

std::unique_ptr<Pass> makeCountersPass(Collector& collector) {
    return makeMeterPass(collector, std::make_unique<CounterReader>(collector));
}

} // namespace wg::collector
