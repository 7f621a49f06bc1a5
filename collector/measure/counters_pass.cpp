// The counters pass of a run of the whole program. CUPTI's Range Profiler reads hardware counters,
// and replays each wanted launch as often as they need.
#include "collector/measure/cache_sweeper.h"
#include "collector/measure/meter.h"
#include "collector/measure/range_profiler.h"

#include <map>
#include <optional>

namespace wg::collector {
namespace {

/// It profiles one context at a time, and moves when a wanted launch is in another.
class CounterReader : public Meter {
public:
    explicit CounterReader(Collector& collector) : collector_(collector) {}

    void begin(const Bracket& bracket) override {
        ChipMetrics& chip = chipOf(bracket.device);
        if (context_ != bracket.context) {
            release(context_);
            enable(bracket);
        }
        profiler_->configure(chip, CUPTI_KernelReplay, /*kernels=*/1);
        if (sweeper_) {
            sweeper_->sweep();
        }
        profiler_->start();
    }

    void end(const Bracket& bracket) override {
        profiler_->stop();
        if (profiler_->decode() > 0) {
            profiler_->writeMetrics(bracket.launches.front()->launch, chipOf(bracket.device),
                                    /*kernel=*/0);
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
        profiler_->disable();
    }

    CounterUse counterUse() const override { return CounterUse::FromBegin; }

    bool measuresGraphs() const override { return false; }
    std::string_view whyNotGraphs() const override {
        return "CUPTI cannot replay one node of a graph.";
    }

private:
    ChipMetrics& chipOf(std::uint32_t device) {
        return chips_.try_emplace(device, collector_, device).first->second;
    }

    void enable(const Bracket& bracket) {
        profiler_.emplace(collector_, bracket.context);
        context_ = bracket.context;
        if (collector_.plan().wantsColdCaches) {
            sweeper_.emplace(collector_.cuda().driver, bracket.device);
        }
    }

    Collector& collector_;
    std::map<std::uint32_t, ChipMetrics> chips_; ///< By device.

    // Of the context that is being profiled.
    CUcontext context_ = nullptr;
    std::optional<RangeProfiler> profiler_;
    std::optional<CacheSweeper> sweeper_;
};

} // namespace

std::unique_ptr<Pass> makeCountersPass(Collector& collector) {
    return makeMeterPass(collector, std::make_unique<CounterReader>(collector));
}

} // namespace wg::collector
