// Which part of a run the findings about the program are for: the one that the user chose, or else
// the steady steps, or else all of it.
#pragma once

#include "core/analysis/kernel_summary.h"
#include "core/timeline/steps.h"

namespace wg {

/// As the user chose it, by time or by steps.
struct RunPart {
    struct StepNumbers {
        std::size_t first = 0, last = 0;
    };

    Interval time = allTime;
    std::optional<StepNumbers> steps;

    bool isChosen() const { return time != allTime || steps; }
};

struct JudgedGpu {
    GpuUse whole;
    Steps steps; ///< Of the whole run.
    GpuPart part;
    std::vector<Interval> tracingIdle; ///< Of the whole run: see idleThroughTracing().

    /// As the rules are shown them: without the idle time that is due to tracing.
    GpuPart programsPart() const;
    GpuPart programsWhole() const;
    /// That time, within `part`.
    Nanoseconds tracingIdleInPart() const;
};
/// Never changed once it is made, so that analyses can share it.
using JudgedGpus = std::shared_ptr<const std::vector<JudgedGpu>>;

/// Finds each GPU's steps, which reads its work.
JudgedGpus judgeGpus(const Trace& trace, const std::stop_token& stop);

/// Those that have work in the chosen part. Throws if the run has no such steps.
JudgedGpus narrowGpus(const Trace& trace, const std::vector<JudgedGpu>& gpus, const RunPart& chosen,
                      const std::stop_token& stop);

/// Throws if narrowGpus() has left none.
void checkHasWork(const Trace& trace, const std::vector<JudgedGpu>& narrowed);

/// The one that worked for longest, whose steps stand for the program's. Null if it has none.
const JudgedGpu* leadingGpuWithSteps(const JudgedGpus& gpus);

/// What the verdict's first sentence, and the window's bar, divide up.
struct TimeSplit {
    enum Of : std::uint8_t { WholeRun, UsualStep, ChosenPart };

    Of of = WholeRun;
    /// Summed over the GPUs, but for a step.
    double span = 0, busy = 0, computing = 0, copying = 0;
    double tracing = 0; ///< The part of the idle time that is due to tracing. It is an estimate.
    std::vector<KernelSummary> kernels; ///< The most expensive first.

    void include(const GpuUse& use);
};

/// The kernels of a summary from summarizeInterval(), each with the launch that stands for it among
/// `all`.
std::vector<KernelSummary> kernelsOfSummary(const Trace& summary, const Variants& variants,
                                            const std::vector<KernelSummary>& all);

TimeSplit splitUsualStep(const Trace& trace, const JudgedGpu& gpu, const Variants& variants,
                         const std::vector<KernelSummary>& all);

} // namespace wg
