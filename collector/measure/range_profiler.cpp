#include "collector/measure/range_profiler.h"

#include <cmath>

namespace wg::collector {

RangeProfiler::RangeProfiler(Collector& collector, CUcontext context)
    : writer_(collector.writer()), cupti_(collector.cuda().cupti) {
    CUpti_RangeProfiler_Enable_Params enable{
        .structSize = CUpti_RangeProfiler_Enable_Params_STRUCT_SIZE, .ctx = context};
    cupti_.rangeProfilerEnable(&enable);
    profiler_ = enable.pRangeProfilerObject;
}

void RangeProfiler::configure(ChipMetrics& metrics, CUpti_ProfilerReplayMode mode,
                              std::size_t kernels) {
    // With room for one more, a kernel that nobody expected shows in the count.
    const std::size_t room = kernels == 1 ? 1 : kernels + 1;
    CUpti_RangeProfiler_GetCounterDataSize_Params size{
        .structSize = CUpti_RangeProfiler_GetCounterDataSize_Params_STRUCT_SIZE,
        .pRangeProfilerObject = profiler_,
        .pMetricNames = metrics.names().data(),
        .numMetrics = metrics.names().size(),
        .maxNumOfRanges = room,
        .maxNumRangeTreeNodes = static_cast<std::uint32_t>(room)};
    // The profiler also learns the metrics from this call, so each new one needs it.
    if (room != room_) {
        room_ = room;
        cupti_.rangeProfilerGetCounterDataSize(&size);
        counters_.resize(size.counterDataSize);
    }

    CUpti_RangeProfiler_CounterDataImage_Initialize_Params clear{
        .structSize = CUpti_RangeProfiler_CounterDataImage_Initialize_Params_STRUCT_SIZE,
        .pRangeProfilerObject = profiler_,
        .counterDataSize = counters_.size(),
        .pCounterData = counters_.data()};
    cupti_.rangeProfilerCounterDataImageInitialize(&clear);
    CUpti_RangeProfiler_SetConfig_Params config{
        .structSize = CUpti_RangeProfiler_SetConfig_Params_STRUCT_SIZE,
        .pRangeProfilerObject = profiler_,
        .configSize = metrics.schedule().size(),
        .pConfig = metrics.schedule().data(),
        .counterDataImageSize = counters_.size(),
        .pCounterDataImage = counters_.data(),
        .range = CUPTI_AutoRange,
        .replayMode = mode,
        .maxRangesPerPass = room,
        .numNestingLevels = 1,
        .minNestingLevel = 1,
        .targetNestingLevel = 1};
    cupti_.rangeProfilerSetConfig(&config);
}

void RangeProfiler::start() {
    CUpti_RangeProfiler_Start_Params start{.structSize =
                                               CUpti_RangeProfiler_Start_Params_STRUCT_SIZE,
                                           .pRangeProfilerObject = profiler_};
    cupti_.rangeProfilerStart(&start);
}

bool RangeProfiler::stop() {
    CUpti_RangeProfiler_Stop_Params stop{.structSize = CUpti_RangeProfiler_Stop_Params_STRUCT_SIZE,
                                         .pRangeProfilerObject = profiler_};
    cupti_.rangeProfilerStop(&stop);
    return stop.isAllPassSubmitted != 0;
}

std::size_t RangeProfiler::decode() {
    CUpti_RangeProfiler_DecodeData_Params decode{
        .structSize = CUpti_RangeProfiler_DecodeData_Params_STRUCT_SIZE,
        .pRangeProfilerObject = profiler_};
    cupti_.rangeProfilerDecodeData(&decode);
    CUpti_RangeProfiler_GetCounterDataInfo_Params info{
        .structSize = CUpti_RangeProfiler_GetCounterDataInfo_Params_STRUCT_SIZE,
        .pCounterDataImage = counters_.data(),
        .counterDataImageSize = counters_.size()};
    cupti_.rangeProfilerGetCounterDataInfo(&info);
    return info.numTotalRanges;
}

void RangeProfiler::writeMetrics(LaunchId launch, ChipMetrics& metrics, std::size_t kernel) {
    const std::vector<double> values = metrics.evaluate(counters_, kernel);
    writer_.write([&](capture::FrameWriter& frames) {
        for (std::size_t i = 0; i < values.size(); ++i) {
            if (std::isfinite(values[i])) {
                frames.add(capture::Counter{
                    .launch = launch, .name = frames.text(metrics.names()[i]), .value = values[i]});
            }
        }
    });
}

void RangeProfiler::disable() {
    CUpti_RangeProfiler_Disable_Params disable{.structSize =
                                                   CUpti_RangeProfiler_Disable_Params_STRUCT_SIZE,
                                               .pRangeProfilerObject = profiler_};
    cupti_.rangeProfilerDisable(&disable);
}

} // namespace wg::collector
