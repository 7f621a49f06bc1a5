// PC sampling: where the warps of a launch were, and what they were waiting for.
#include "collector/launch_hooks.h"
#include "collector/libraries.h"

#include <cupti_pcsampling.h>

namespace wg::collector {
namespace {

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
    static constexpr std::size_t instructions = 4096;
    std::vector<CUpti_PCSamplingStallReason> reasons_;
    std::vector<CUpti_PCSamplingPCData> records_;
};

/// Sampling in one context. It is enabled throughout, and runs from start() to stop().
class ContextSampler {
public:
    ContextSampler(CUcontext context, std::uint32_t period) : context_(context) {
        CUpti_PCSamplingEnableParams enabling{CUpti_PCSamplingEnableParamsSize, nullptr, context};
        WG_CUPTI(cuptiPCSamplingEnable, &enabling);
        configure(period);
    }
    ~ContextSampler() {
        CUpti_PCSamplingDisableParams disable{CUpti_PCSamplingDisableParamsSize, nullptr, context_};
        guarded([&] { WG_CUPTI(cuptiPCSamplingDisable, &disable); });
    }
    ContextSampler(const ContextSampler&) = delete;
    ContextSampler& operator=(const ContextSampler&) = delete;

    CUcontext context() const { return context_; }

    void start() {
        CUpti_PCSamplingStartParams start{CUpti_PCSamplingStartParamsSize, nullptr, context_};
        WG_CUPTI(cuptiPCSamplingStart, &start);
    }

    void stop(const Bracket& bracket) {
        CUpti_PCSamplingStopParams stop{CUpti_PCSamplingStopParamsSize, nullptr, context_};
        WG_CUPTI(cuptiPCSamplingStop, &stop);
        do {
            CUpti_PCSamplingGetDataParams get{CUpti_PCSamplingGetDataParamsSize, nullptr, context_,
                                              &read_->data};
            WG_CUPTI(cuptiPCSamplingGetData, &get);
            Collector::instance().write(
                [&](capture::FrameWriter& frames) { store(bracket, frames); });
        } while (read_->data.totalNumPcs > 0 &&
                 (read_->data.remainingNumPcs > 0 || configured_->data.totalNumPcs > 0));
    }

private:
    void configure(std::uint32_t period) {
        std::vector<std::uint32_t> reasons = chooseReasons();
        configured_.emplace(reasons.size());
        read_.emplace(reasons.size());

        std::array<CUpti_PCSamplingConfigurationInfo, 6> settings{{
            {CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_PERIOD},
            {CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_STALL_REASON},
            {CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_COLLECTION_MODE},
            {CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_ENABLE_START_STOP_CONTROL},
            {CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_DATA_BUFFER},
            {CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_HARDWARE_BUFFER_SIZE},
        }};
        settings[0].attributeData.samplingPeriodData = {period};
        settings[1].attributeData.stallReasonData = {reasons.size(), reasons.data()};
        settings[2].attributeData.collectionModeData = {
            CUPTI_PC_SAMPLING_COLLECTION_MODE_KERNEL_SERIALIZED};
        settings[3].attributeData.enableStartStopControlData = {1};
        settings[4].attributeData.samplingDataBufferData = {&configured_->data};
        settings[5].attributeData.hardwareBufferSizeData = {std::size_t{128} << 20};
        CUpti_PCSamplingConfigurationInfoParams configuration{
            CUpti_PCSamplingConfigurationInfoParamsSize, nullptr, context_, settings.size(),
            settings.data()};
        WG_CUPTI(cuptiPCSamplingSetConfigurationAttribute, &configuration);
    }

    /// Leaves out the totals and the "not issued" twins, which would count a sample twice.
    std::vector<std::uint32_t> chooseReasons() {
        std::size_t count = 0;
        CUpti_PCSamplingGetNumStallReasonsParams counting{
            CUpti_PCSamplingGetNumStallReasonsParamsSize, nullptr, context_, &count};
        WG_CUPTI(cuptiPCSamplingGetNumStallReasons, &counting);
        // Without permission the calls succeed, but offer no reasons.
        if (count == 0) {
            throw Failure("cuptiPCSamplingGetNumStallReasons: no stall reasons are offered",
                          capture::Problem::Permission);
        }
        std::vector<std::uint32_t> indices(count);
        std::vector<std::array<char, CUPTI_STALL_REASON_STRING_SIZE>> names(count);
        std::vector<char*> pointers;
        for (auto& name : names) {
            pointers.push_back(name.data());
        }
        CUpti_PCSamplingGetStallReasonsParams listing{CUpti_PCSamplingGetStallReasonsParamsSize,
                                                      nullptr,
                                                      context_,
                                                      count,
                                                      indices.data(),
                                                      pointers.data()};
        WG_CUPTI(cuptiPCSamplingGetStallReasons, &listing);

        constexpr std::string_view prefix = "smsp__pcsamp_warps_issue_stalled_";
        std::vector<std::uint32_t> chosen;
        for (std::size_t i = 0; i < count; ++i) {
            const std::string_view name = pointers[i];
            if (!name.starts_with(prefix) || name.ends_with("_not_issued")) {
                continue;
            }
            chosen.push_back(indices[i]);
            reasonNames_[indices[i]] = name.substr(prefix.size());
        }
        return chosen;
    }

    void store(const Bracket& bracket, capture::FrameWriter& frames) const {
        const auto& data = read_->data;
        for (std::size_t i = 0; i < data.totalNumPcs; ++i) {
            const auto& record = data.pPcData[i];
            const capture::CodePlace place{
                static_cast<std::uint32_t>(record.cubinCrc),
                frames.text(record.functionName ? record.functionName : ""),
                static_cast<std::uint32_t>(record.pcOffset)};
            for (std::size_t j = 0; j < record.stallReasonCount; ++j) {
                if (const auto name =
                        reasonNames_.find(record.stallReason[j].pcSamplingStallReasonIndex);
                    name != reasonNames_.end()) {
                    frames.add(capture::Figure{bracket.launches.front()->launch, place,
                                               record.stallReason[j].samples,
                                               frames.text(name->second)});
                }
            }
        }
        // The hardware skips a few samples in any busy kernel, which changes no share that we show.
        if (data.droppedSamples > data.totalSamples / 10) {
            frames.add(capture::Loss{static_cast<std::uint32_t>(data.droppedSamples),
                                     frames.text("samples")});
        }
        if (data.hardwareBufferFull != 0) {
            frames.add(capture::Loss{1, frames.text("buffers of samples")});
        }
    }

    CUcontext context_;
    std::map<std::uint32_t, std::string> reasonNames_;
    std::optional<SampleBuffer> configured_, read_;
};

/// CUPTI returns no samples from a context that ran a kernel while sampling was not enabled in it.
/// So it is enabled from the start, which also fixes the period. A GPU samples one context at a
/// time.
class Sampler : public Instrument {
public:
    void greet(CUcontext context, std::uint32_t device) override {
        const auto& wanted = Collector::instance().tracker().wanted();
        byDevice_.try_emplace(
            device, context,
            std::ranges::max(wanted, {}, &WantedLaunch::samplingPeriod).samplingPeriod);
    }

    void begin(const Bracket& bracket) override {
        if (const auto held = byDevice_.find(bracket.device);
            held != byDevice_.end() && held->second.context() != bracket.context) {
            byDevice_.erase(held);
        }
        greet(bracket.context, bracket.device);
        byDevice_.at(bracket.device).start();
    }

    void end(const Bracket& bracket) override { byDevice_.at(bracket.device).stop(bracket); }

    void release(CUcontext context) override {
        std::erase_if(byDevice_,
                      [&](const auto& held) { return held.second.context() == context; });
    }

    std::string_view whyNotGraphs() const override {
        return "CUPTI does not sample the nodes of a graph one by one.";
    }

private:
    std::map<std::uint32_t, ContextSampler> byDevice_;
};

} // namespace

AtExit startSamplesPass() {
    hookLaunches(std::make_unique<Sampler>());
    return {};
}

} // namespace wg::collector
