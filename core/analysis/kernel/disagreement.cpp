// Two measurements of one launch that do not fit together.
#include "core/analysis/rules.h"
#include "core/chip/counters.h"

#include <cmath>

namespace wg {
namespace {

/// How far two times of the same launch may lie apart: both by this factor, and by this much.
struct TimeTolerance {
    double factor;
    double nanoseconds;

    bool isPassedBy(double a, double b) const {
        return std::max(a, b) > factor * std::min(a, b) && std::abs(a - b) > nanoseconds;
    }
};

/// Launches of an unchanged kernel differ by a few percent, and short ones by a microsecond.
constexpr TimeTolerance replayTolerance{.factor = 1.25, .nanoseconds = 2000};
/// On an H100, the counters' own clock reads 1 to 3 µs more than the timeline.
constexpr TimeTolerance counterTolerance{.factor = 1.5, .nanoseconds = 5000};

/// The two counts are equal in every example's kernel, so this is only room for a loop that polls.
constexpr double tolerableCountDifference = 0.02;

bool replayTookAnotherTime(const LaunchFacts& launch) {
    const Method& method = launch.profile.method;
    return method.by == MeasuredBy::Replay && method.replayTime > 0 &&
           replayTolerance.isPassedBy(method.replayTime, launch.duration());
}

/// A replay is timed with warm caches, and its counters may have been read with cold ones.
bool countersTookTheLaunchsTime(const LaunchFacts& launch) {
    const auto timed = launch.counter(counters::duration);
    const auto replay = static_cast<double>(launch.profile.method.replayTime);
    return timed && !replayTolerance.isPassedBy(*timed, launch.duration()) &&
           std::abs(*timed - replay) > counterTolerance.nanoseconds;
}

std::optional<Finding> compareReplayTime(const LaunchFacts& launch) {
    if (!replayTookAnotherTime(launch)) {
        return std::nullopt;
    }
    const auto replay = static_cast<double>(launch.profile.method.replayTime);
    Finding finding{
        .title = fmt::format("The replay took {} and the launch itself {}", formatTime(replay),
                             formatTime(launch.duration())),
        .explanation = "Samples and counters describe the replay, and so other conditions than "
                       "the program's.",
        .arithmetic = fmt::format("The median replay took {} of the launch's time on the timeline.",
                                  formatPercent(ratio(replay, launch.duration()))),
        .advice = "Analyse with --rerun to measure the launch within the program.",
        .adviceInWindow = "To measure the launch within the program, profile it again and choose "
                          "reruns in the dialog.",
        .values = {{"replay_ns", replay}, {"duration_ns", launch.duration()}},
        .castsDoubtOn = {Measurement::Samples, Measurement::Counters}};
    const bool isFaster = replay < launch.duration();
    if (countersTookTheLaunchsTime(launch)) {
        finding.explanation = "Samples describe the replay, and so other conditions than the "
                              "program's. The counters' own time fits the launch.";
        finding.castsDoubtOn = {Measurement::Samples};
    } else if (isFaster) {
        finding.advice += " With --cold-caches, L2 is emptied before the counters are read.";
    }
    finding.explanation += " Instruction counts and access patterns hold for both. ";
    if (isFaster) {
        finding.explanation += "A faster replay usually has warmer caches, since the kernel has "
                               "just run on the same data. It also has the GPU to itself.";
    } else {
        finding.explanation += "A slower replay may have had emptier caches or lower clocks, or "
                               "shared the GPU with another program.";
    }
    return finding;
}

std::optional<Finding> compareCountersTime(const LaunchFacts& launch) {
    const auto timed = launch.counter(counters::duration);
    if (!timed || !counterTolerance.isPassedBy(*timed, launch.duration())) {
        return std::nullopt;
    }
    // If it is the replay's time, compareReplayTime() has said so.
    const auto replay = static_cast<double>(launch.profile.method.replayTime);
    if (replayTookAnotherTime(launch) && !counterTolerance.isPassedBy(*timed, replay)) {
        return std::nullopt;
    }
    return Finding{
        .title = fmt::format("The counters timed this launch at {} and the timeline at {}",
                             formatTime(*timed), formatTime(launch.duration())),
        .explanation = "The counters were read under other conditions, such as with emptied "
                       "caches, or without the work that ran beside the launch. Their rates and "
                       "loads are for their own time.",
        .values = {{"counters_ns", *timed}, {"duration_ns", launch.duration()}},
        .castsDoubtOn = {Measurement::Counters}};
}

std::optional<Finding> compareInstructionCounts(const LaunchFacts& launch) {
    const auto byCounters = launch.counter(counters::instructions);
    const auto byInstruction = static_cast<double>(launch.total.executions);
    if (!byCounters || !launch.profile.has(Measurement::Instructions)) {
        return std::nullopt;
    }
    const double larger = std::max(*byCounters, byInstruction);
    if (std::abs(*byCounters - byInstruction) <= tolerableCountDifference * larger) {
        return std::nullopt;
    }
    const char* cause = "Its work may depend on timing, as in a loop that waits or in a race, or "
                        "one of the two saw code that the other did not.";
    if (launch.launchesChildren) {
        cause = "The counters also count the kernels that this one launched.";
    }
    return Finding{
        .title = "The counters and the instruction counts disagree",
        .explanation = fmt::format("The two do not describe the same work. {}", cause),
        .arithmetic = fmt::format("The hardware counted {} warp instructions, and the counts of "
                                  "its instructions add up to {}.",
                                  formatNumber(*byCounters), formatNumber(byInstruction)),
        .values = {{"counter_instructions", *byCounters}, {"instructions", byInstruction}},
        .castsDoubtOn = {Measurement::Instructions, Measurement::Counters}};
}

/// A function that ran a tenth of the instructions would have had samples.
std::optional<Finding> compareCalleesSamples(const LaunchFacts& launch) {
    constexpr double surelySampledShare = 0.1;
    if (launch.total.samples == 0 || launch.profile.functions.size() < 2) {
        return std::nullopt;
    }
    const Figures callees = sumWhere(launch.profile, [&](const InstructionRow& row) {
        return row.function != launch.profile.functions.front().get();
    });
    const double share = ratio(callees.executions, launch.total.executions);
    if (callees.samples > 0 || share < surelySampledShare) {
        return std::nullopt;
    }
    return Finding{
        .title = "The functions that it calls have no samples",
        .explanation = "CUPTI leaves them out unless the launch is replayed on Hopper, so the "
                       "samples describe only the kernel's own code, "
                       "and the time may lie elsewhere. Counts and access patterns cover both.",
        .arithmetic = fmt::format("They ran {} of the instructions, and have none of {}.",
                                  formatPercent(share), counted(launch.total.samples, "sample")),
        .castsDoubtOn = {Measurement::Samples}};
}

} // namespace

Findings findDisagreement(const LaunchFacts& launch) {
    Findings findings;
    for (const auto compare : {compareInstructionCounts, compareCalleesSamples, compareReplayTime,
                               compareCountersTime}) {
        if (auto finding = compare(launch)) {
            findings.push_back(std::move(*finding));
        }
    }
    return findings;
}

} // namespace wg
