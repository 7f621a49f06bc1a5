// The samples pass. PC sampling says where the warps of a launch were, and what they were waiting
// for.
#include "collector/measure/meter.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace wg::collector {
namespace {

/// The GPU's own buffer. The planner chooses a period at which a launch does not fill it.
constexpr std::size_t hardwareBufferBytes = std::size_t{128} << 20;

/// The hardware skips a few samples in any busy kernel, which changes no share that we show. They
/// count as a loss when there is more than one for this many that were kept.
constexpr std::uint64_t samplesForOneDropped = 10;

/// Room for the samples of many instructions, in the shape that CUPTI fills.
class SampleBuffer {
public:
    explicit SampleBuffer(std::size_t reasons)
        : reasons_(instructions * reasons), records_(instructions) {
        for (std::size_t i = 0; i < instructions; ++i) {
            records_[i] = {.size = sizeof records_[i], .stallReason = &reasons_[i * reasons]};
        }
        data = {.size = sizeof data, .collectNumPcs = instructions, .pPcData = records_.data()};
    }

    CUpti_PCSamplingData data{};

private:
    /// A launch with more is read in several goes.
    static constexpr std::size_t instructions = 4096;

    std::vector<CUpti_PCSamplingStallReason> reasons_;
    std::vector<CUpti_PCSamplingPCData> records_;
};

/// Sampling in one context. It is enabled throughout, and runs from start() to stop().
class ContextSampler {
public:
    ContextSampler(Collector& collector, CUcontext context, std::uint32_t period)
        : cupti_(collector.cuda().cupti), writer_(collector.writer()), context_(context) {
        CUpti_PCSamplingEnableParams enable{.size = CUpti_PCSamplingEnableParamsSize,
                                            .ctx = context};
        cupti_.pcSamplingEnable(&enable);
        chooseReasons();
        configure(period);
    }
    ~ContextSampler() {
        CUpti_PCSamplingDisableParams disable{.size = CUpti_PCSamplingDisableParamsSize,
                                              .ctx = context_};
        writer_.guarded([&] { cupti_.pcSamplingDisable(&disable); });
    }
    ContextSampler(const ContextSampler&) = delete;
    ContextSampler& operator=(const ContextSampler&) = delete;

    CUcontext context() const { return context_; }

    void start() {
        CUpti_PCSamplingStartParams start{.size = CUpti_PCSamplingStartParamsSize, .ctx = context_};
        cupti_.pcSamplingStart(&start);
    }

    /// Writes the samples since start() as those of `launch`.
    void stop(LaunchId launch) {
        CUpti_PCSamplingStopParams stop{.size = CUpti_PCSamplingStopParamsSize, .ctx = context_};
        cupti_.pcSamplingStop(&stop);
        do {
            CUpti_PCSamplingGetDataParams get{.size = CUpti_PCSamplingGetDataParamsSize,
                                              .ctx = context_,
                                              .pcSamplingData = &read_->data};
            cupti_.pcSamplingGetData(&get);
            writer_.write([&](capture::FrameWriter& frames) {
                addSamples(launch, frames);
                addLosses(frames);
            });
        } while (hasMore());
    }

private:
    /// Leaves out the totals and the "not issued" twins, which would count a sample twice.
    void chooseReasons() {
        const std::size_t count = countReasons();
        std::vector<std::uint32_t> indices(count);
        std::vector<std::array<char, CUPTI_STALL_REASON_STRING_SIZE>> room(count);
        std::vector<char*> names;
        for (auto& name : room) {
            names.push_back(name.data());
        }
        CUpti_PCSamplingGetStallReasonsParams list{.size =
                                                       CUpti_PCSamplingGetStallReasonsParamsSize,
                                                   .ctx = context_,
                                                   .numStallReasons = count,
                                                   .stallReasonIndex = indices.data(),
                                                   .stallReasons = names.data()};
        cupti_.pcSamplingGetStallReasons(&list);

        constexpr std::string_view prefix = "smsp__pcsamp_warps_issue_stalled_";
        for (std::size_t i = 0; i < count; ++i) {
            const std::string_view name = names[i];
            if (name.starts_with(prefix) && !name.ends_with("_not_issued")) {
                reasons_.push_back(indices[i]);
                reasonNames_[indices[i]] = name.substr(prefix.size());
            }
        }
    }

    std::size_t countReasons() const {
        std::size_t count = 0;
        CUpti_PCSamplingGetNumStallReasonsParams get{
            .size = CUpti_PCSamplingGetNumStallReasonsParamsSize,
            .ctx = context_,
            .numStallReasons = &count};
        cupti_.pcSamplingGetNumStallReasons(&get);
        // Without permission the calls succeed, but offer no reasons.
        if (count == 0) {
            throw Failure("cuptiPCSamplingGetNumStallReasons: no stall reasons are offered",
                          capture::Problem::Permission);
        }
        return count;
    }

    void configure(std::uint32_t period) {
        configured_.emplace(reasons_.size());
        read_.emplace(reasons_.size());

        std::vector<CUpti_PCSamplingConfigurationInfo> settings;
        const auto add = [&](CUpti_PCSamplingConfigurationAttributeType type) -> auto& {
            settings.push_back({.attributeType = type});
            return settings.back().attributeData;
        };
        add(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_PERIOD).samplingPeriodData = {
            period};
        add(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_STALL_REASON).stallReasonData = {
            reasons_.size(), reasons_.data()};
        add(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_COLLECTION_MODE).collectionModeData = {
            CUPTI_PC_SAMPLING_COLLECTION_MODE_KERNEL_SERIALIZED};
        add(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_ENABLE_START_STOP_CONTROL)
            .enableStartStopControlData = {1};
        add(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_DATA_BUFFER)
            .samplingDataBufferData = {&configured_->data};
        add(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_HARDWARE_BUFFER_SIZE)
            .hardwareBufferSizeData = {hardwareBufferBytes};
        CUpti_PCSamplingConfigurationInfoParams configuration{
            .size = CUpti_PCSamplingConfigurationInfoParamsSize,
            .ctx = context_,
            .numAttributes = settings.size(),
            .pPCSamplingConfigurationInfo = settings.data()};
        cupti_.pcSamplingSetConfigurationAttribute(&configuration);
    }

    bool hasMore() const {
        const bool gotSome = read_->data.totalNumPcs > 0;
        return gotSome && (read_->data.remainingNumPcs > 0 || configured_->data.totalNumPcs > 0);
    }

    void addSamples(LaunchId launch, capture::FrameWriter& frames) const {
        for (const auto& record : std::span(read_->data.pPcData, read_->data.totalNumPcs)) {
            const capture::CodePlace place{.cubin = static_cast<std::uint32_t>(record.cubinCrc),
                                           .function = frames.text(textOf(record.functionName)),
                                           .offset = static_cast<std::uint32_t>(record.pcOffset)};
            for (std::size_t i = 0; i < record.stallReasonCount; ++i) {
                const CUpti_PCSamplingStallReason reason = record.stallReason[i];
                const std::uint32_t index = reason.pcSamplingStallReasonIndex;
                if (reasonNames_.contains(index)) {
                    frames.add(capture::Figure{.launch = launch,
                                               .place = place,
                                               .value = reason.samples,
                                               .name = frames.text(reasonNames_.at(index))});
                }
            }
        }
    }

    void addLosses(capture::FrameWriter& frames) const {
        const auto& data = read_->data;
        if (data.droppedSamples > data.totalSamples / samplesForOneDropped) {
            frames.add(capture::Loss{.count = static_cast<std::uint32_t>(data.droppedSamples),
                                     .what = frames.text("samples")});
        }
        if (data.hardwareBufferFull != 0) {
            frames.add(capture::Loss{.count = 1, .what = frames.text("buffers of samples")});
        }
    }

    const Cupti& cupti_;
    CaptureWriter& writer_;
    CUcontext context_;
    std::vector<std::uint32_t> reasons_; ///< CUPTI's numbers for those that we sample.
    std::map<std::uint32_t, std::string> reasonNames_;
    std::optional<SampleBuffer> configured_; ///< CUPTI keeps samples here until they are read.
    std::optional<SampleBuffer> read_;
};

/// CUPTI returns no samples from a context that ran a kernel while sampling was not enabled in it.
/// So it is enabled from the start, which also fixes the period. A GPU samples one context at a
/// time.
class Sampler : public Meter {
public:
    explicit Sampler(Collector& collector) : collector_(collector) {}

    void greet(CUcontext context, std::uint32_t device) override {
        byDevice_.try_emplace(device, collector_, context, longestPeriod());
    }

    void begin(const Bracket& bracket) override {
        const auto held = byDevice_.find(bracket.device);
        if (held != byDevice_.end() && held->second.context() != bracket.context) {
            byDevice_.erase(held);
        }
        greet(bracket.context, bracket.device);
        byDevice_.at(bracket.device).start();
    }

    void end(const Bracket& bracket) override {
        byDevice_.at(bracket.device).stop(bracket.launches.front()->launch);
    }

    void release(CUcontext context) override {
        std::erase_if(byDevice_,
                      [&](const auto& held) { return held.second.context() == context; });
    }

    bool measuresGraphs() const override { return false; }
    std::string_view whyNotGraphs() const override {
        return "CUPTI does not sample the nodes of a graph one by one.";
    }

private:
    std::uint32_t longestPeriod() const {
        std::uint32_t period = 0;
        for (const WantedLaunch& wanted : collector_.tracker().wanted()) {
            period = std::max(period, wanted.samplingPeriod);
        }
        return period;
    }

    Collector& collector_;
    std::map<std::uint32_t, ContextSampler> byDevice_;
};

} // namespace

std::unique_ptr<Pass> makeSamplesPass(Collector& collector) {
    return makeMeterPass(collector, std::make_unique<Sampler>(collector));
}

} // namespace wg::collector
