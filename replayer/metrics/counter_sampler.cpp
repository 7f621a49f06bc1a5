#include "replayer/metrics/counter_sampler.h"

#include <utility>

namespace wg::sampler {
namespace {

using capture::SamplingProblem;

/// Some seconds of samples, in the host's memory.
constexpr std::size_t hardwareBufferBytes = std::size_t{128} << 20;
/// Each takes tens of kilobytes, and all are cleared for each decoding.
constexpr std::uint32_t samplesInAnImage = 512;
/// Older chips count the interval in cycles of a clock of 1 to 2 GHz, and not in nanoseconds.
constexpr int firstWithATimer = 86;
/// The first sample reaches back to before the start. One of this many intervals is not believed.
constexpr Nanoseconds longestSample = 8;
/// Nor is one from further in the future, behind which the log would take no other.
constexpr Nanoseconds furthestAhead = 1'000'000'000;
constexpr int mostOverflowsInARow = 3;

/// Empty if CUPTI will not tell. Enabling the sampling then fails with the better reason.
std::vector<std::uint8_t> availabilityOf(const Cupti& cupti, int device) {
    CUpti_PmSampling_GetCounterAvailability_Params query{
        .structSize = CUpti_PmSampling_GetCounterAvailability_Params_STRUCT_SIZE,
        .deviceIndex = static_cast<std::size_t>(device)};
    if (!cupti.pmSamplingGetCounterAvailability.succeeds(&query)) {
        return {};
    }
    std::vector<std::uint8_t> image(query.counterAvailabilityImageSize);
    query.pCounterAvailabilityImage = image.data();
    if (!cupti.pmSamplingGetCounterAvailability.succeeds(&query)) {
        return {};
    }
    return image;
}

CounterSet countersOf(const Cupti& cupti, int device) {
    const std::string chip(collector::textOf(cupti.prepareChip(device)));
    return {cupti, chip, availabilityOf(cupti, device)};
}

std::shared_ptr<CUpti_PmSampling_Object> enableSampling(const Cupti& cupti, int device) {
    CUpti_PmSampling_Enable_Params enable{.structSize = CUpti_PmSampling_Enable_Params_STRUCT_SIZE,
                                          .deviceIndex = static_cast<std::size_t>(device)};
    cupti.pmSamplingEnable(&enable);
    return {enable.pPmSamplingObject, [&cupti](CUpti_PmSampling_Object* sampling) {
                CUpti_PmSampling_Disable_Params disable{
                    .structSize = CUpti_PmSampling_Disable_Params_STRUCT_SIZE,
                    .pPmSamplingObject = sampling};
                cupti.pmSamplingDisable.unchecked(&disable);
            }};
}

} // namespace

CounterSampler::CounterSampler(const Cupti& cupti, const Settings& settings, Clock now,
                               LevelLog& log)
    : cupti_(cupti), settings_(settings), now_(std::move(now)), log_(log),
      counters_(countersOf(cupti, settings.device)),
      sampling_(enableSampling(cupti, settings.device)) {
    configure();
    for (const GpuMetric metric : counters_.lacking()) {
        log_.report(SamplingProblem::LacksMetric, kindOf(metric).key);
    }
}

void CounterSampler::configure() {
    CUpti_PmSampling_SetConfig_Params config{
        .structSize = CUpti_PmSampling_SetConfig_Params_STRUCT_SIZE,
        .pPmSamplingObject = sampling_.get(),
        .configSize = counters_.configuration().size(),
        .pConfig = counters_.configuration().data(),
        .hardwareBufferSize = hardwareBufferBytes,
        .samplingInterval = static_cast<std::uint64_t>(settings_.interval),
        .triggerMode = CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL,
        .hwBufferAppendMode = CUPTI_PM_SAMPLING_HARDWARE_BUFFER_APPEND_MODE_KEEP_OLDEST};
    if (settings_.capability < firstWithATimer) {
        config.triggerMode = CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_SYSCLK_INTERVAL;
    }
    cupti_.pmSamplingSetConfig(&config);

    CUpti_PmSampling_GetCounterDataSize_Params size{
        .structSize = CUpti_PmSampling_GetCounterDataSize_Params_STRUCT_SIZE,
        .pPmSamplingObject = sampling_.get(),
        .pMetricNames = counters_.names().data(),
        .numMetrics = counters_.names().size(),
        .maxSamples = samplesInAnImage};
    cupti_.pmSamplingGetCounterDataSize(&size);
    image_.resize(size.counterDataSize);
    clearImage();
}

void CounterSampler::clearImage() {
    CUpti_PmSampling_CounterDataImage_Initialize_Params clear{
        .structSize = CUpti_PmSampling_CounterDataImage_Initialize_Params_STRUCT_SIZE,
        .pPmSamplingObject = sampling_.get(),
        .counterDataSize = image_.size(),
        .pCounterData = image_.data()};
    cupti_.pmSamplingImageInitialize(&clear);
}

void CounterSampler::start() {
    CUpti_PmSampling_Start_Params start{.structSize = CUpti_PmSampling_Start_Params_STRUCT_SIZE,
                                        .pPmSamplingObject = sampling_.get()};
    startedAt_ = now_();
    cupti_.pmSamplingStart(&start);
}

void CounterSampler::halt() {
    CUpti_PmSampling_Stop_Params stop{.structSize = CUpti_PmSampling_Stop_Params_STRUCT_SIZE,
                                      .pPmSamplingObject = sampling_.get()};
    cupti_.pmSamplingStop(&stop);
}

void CounterSampler::read() {
    if (drain()) {
        overflowsInARow_ = 0;
        return;
    }
    // A GPU whose buffer has overflowed writes no more until it is started again.
    halt();
    if (++overflowsInARow_ == mostOverflowsInARow) {
        throw collector::Failure("the GPU's buffer of samples overflows again and again");
    }
    start();
}

void CounterSampler::stop() {
    halt();
    drain();
}

bool CounterSampler::drain() {
    const Nanoseconds begun = now_();
    // Where samples come faster than they are decoded, the sensors must still get their turn.
    constexpr Nanoseconds longestTurn = 1'000'000'000;
    bool hasMore = true, hasOverflowed = false;
    while (hasMore && now_() - begun < longestTurn) {
        CUpti_PmSampling_DecodeData_Params decode{
            .structSize = CUpti_PmSampling_DecodeData_Params_STRUCT_SIZE,
            .pPmSamplingObject = sampling_.get(),
            .pCounterDataImage = image_.data(),
            .counterDataImageSize = image_.size()};
        decodedAt_ = now_();
        const CUptiResult result = cupti_.pmSamplingDecodeData.unchecked(&decode);
        if (result == CUPTI_ERROR_OUT_OF_MEMORY || decode.overflow != 0) {
            hasOverflowed = true;
        } else if (result != CUPTI_SUCCESS) {
            throw cupti_.failureOf(result, "cuptiPmSamplingDecodeData");
        }
        const bool isFull =
            decode.decodeStopReason == CUPTI_PM_SAMPLING_DECODE_STOP_REASON_COUNTER_DATA_FULL;
        hasMore = logImage(!isFull) > 0 && isFull;
        clearImage();
    }
    if (hasOverflowed) {
        log_.report(SamplingProblem::LostSamples);
    }
    return !hasOverflowed;
}

std::size_t CounterSampler::logImage(bool hasTheLatest) {
    CUpti_PmSampling_GetCounterDataInfo_Params info{
        .structSize = CUpti_PmSampling_GetCounterDataInfo_Params_STRUCT_SIZE,
        .pCounterDataImage = image_.data(),
        .counterDataImageSize = image_.size()};
    cupti_.pmSamplingGetCounterDataInfo(&info);
    const std::size_t count = info.numCompletedSamples;
    if (!shift_ && hasTheLatest && count > 1) {
        checkClock(timeOf(count - 1).end);
    }
    const Nanoseconds shift = shift_.value_or(0);
    for (std::size_t sample = 0; sample < count; ++sample) {
        const auto [start, end] = timeOf(sample);
        const bool isTimed = start > 0 && end > start && end + shift < now_() + furthestAhead;
        if (!isTimed || end - start > longestSample * settings_.interval) {
            continue;
        }
        const std::vector<double> values = counters_.evaluate(image_, sample, end - start);
        for (std::size_t i = 0; i < values.size(); ++i) {
            log_.add(counters_.metrics()[i], start + shift, end + shift, values[i]);
        }
    }
    return count;
}

CounterSampler::SampleTime CounterSampler::timeOf(std::size_t sample) const {
    CUpti_PmSampling_CounterData_GetSampleInfo_Params info{
        .structSize = CUpti_PmSampling_CounterData_GetSampleInfo_Params_STRUCT_SIZE,
        .pPmSamplingObject = sampling_.get(),
        .pCounterDataImage = image_.data(),
        .counterDataImageSize = image_.size(),
        .sampleIndex = sample};
    cupti_.pmSamplingGetSampleInfo(&info);
    return {.start = static_cast<Nanoseconds>(info.startTimestamp),
            .end = static_cast<Nanoseconds>(info.endTimestamp)};
}

/// CUPTI's manual does not say which clock times the samples. If the latest cannot have ended then
/// by the system's, it is taken to have ended when it was decoded.
void CounterSampler::checkClock(Nanoseconds endOfLatest) {
    if (endOfLatest <= 0) {
        return;
    }
    shift_ = 0;
    if (endOfLatest < startedAt_ || endOfLatest > now_() + settings_.interval) {
        shift_ = decodedAt_ - endOfLatest;
        log_.report(SamplingProblem::ShiftedTimes, std::to_string(*shift_));
    }
}

} // namespace wg::sampler
