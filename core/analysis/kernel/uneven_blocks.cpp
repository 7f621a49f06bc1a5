// A few blocks with far more work than the others, which the launch ends up waiting for.
#include "core/analysis/occupancy.h"
#include "core/analysis/rules.h"
#include "core/chip/counters.h"

namespace wg {
namespace {

/// Like blocks differ by up to a factor of 2.5, as a scheduler prefers its oldest warps.
constexpr double stragglerOverMedian = 3;
/// A straggler matters if it lives for this share of the launch.
constexpr double stragglersShare = 0.5;
/// The launch may take this many times as long while its blocks are timed.
constexpr double tolerableDistortion = 1.3;
/// Of the busiest multiprocessor's time against the average, beyond what the grid's size explains.
constexpr double leastImbalance = 1.25;
/// Multiprocessors with like blocks start and end a few microseconds apart.
constexpr double leastLeadNanoseconds = 5000;

const BlockTimes* undistortedTimesOf(const LaunchFacts& launch) {
    const auto& times = launch.profile.blockTimes;
    const auto alone = static_cast<double>(launch.profile.method.replayTime);
    if (!times || static_cast<double>(times->kernelTime) > tolerableDistortion * alone) {
        return nullptr;
    }
    return &*times;
}

bool hasStragglers(const BlockTimes& times) {
    const auto longest = static_cast<double>(times.longest);
    return longest >= stragglerOverMedian * static_cast<double>(times.median) &&
           longest >= stragglersShare * static_cast<double>(times.kernelTime);
}

/// 0 without the counters.
double countedImbalance(const LaunchFacts& launch) {
    return ratio(launch.counterOrZero(counters::cyclesActiveMost) * launch.shareOfGpu(),
                 launch.counterOrZero(counters::cyclesActive));
}

/// How much longer than the average the busiest multiprocessor works, in nanoseconds.
double leadOfBusiest(const LaunchFacts& launch) {
    const double average = launch.counterOrZero(counters::cyclesActive) / launch.shareOfGpu();
    return ratio(launch.counterOrZero(counters::cyclesActiveMost) - average,
                 launch.cyclesPerNanosecond());
}

/// As it would be with like blocks, of which some multiprocessors get one more, or a last wave.
double imbalanceOfGrid(const LaunchFacts& launch) {
    const double each = ratio(launch.series.shape.grid.count(), launch.multiprocessors());
    const auto fit = occupancyOf(launch);
    const double waves = fit ? std::max(1.0, wavesOf(launch, *fit)) : 1;
    return std::max(ratio(std::ceil(each), each), std::ceil(waves) / waves);
}

/// How many times sooner the launch would end if the same lives were spread evenly.
double imbalanceOfLives(const LaunchFacts& launch, const BlockTimes& times) {
    const auto fit = occupancyOf(launch);
    const double waves = fit ? std::max(1.0, wavesOf(launch, *fit)) : 1;
    return std::max(1.0, ratio(times.kernelTime, waves * static_cast<double>(times.mean)));
}

std::string nameStragglers(const BlockTimes& times, Dim3 grid) {
    constexpr std::size_t mostNamed = 4;
    std::vector<std::string> names;
    for (const TimedBlock& block : times.longestBlocks) {
        const bool straggles = static_cast<double>(block.duration) >=
                               stragglerOverMedian * static_cast<double>(times.median);
        if (!straggles || names.size() == mostNamed) {
            break;
        }
        std::string index = std::to_string(block.index.x);
        if (grid.y > 1 || grid.z > 1) {
            index = fmt::format("({}, {}, {})", block.index.x, block.index.y, block.index.z);
        }
        names.push_back(fmt::format("{} ({})", index, formatTime(block.duration)));
    }
    return fmt::format("The median block lives {}, and the longest are {}.",
                       formatTime(times.median), join(names, ", "));
}

} // namespace

Findings findUnevenBlocks(const LaunchFacts& launch) {
    if (!launch.device || launch.duration() < shortestTunableLaunch ||
        launch.series.shape.grid.count() < 2) {
        return {};
    }
    const BlockTimes* const times = undistortedTimesOf(launch);
    const bool showsInBlocks = times && hasStragglers(*times);
    const double imbalance = countedImbalance(launch);
    const bool showsInCounters = imbalance >= leastImbalance * imbalanceOfGrid(launch) &&
                                 leadOfBusiest(launch) >= leastLeadNanoseconds;
    if (!showsInBlocks && !showsInCounters) {
        return {};
    }
    Finding finding{
        .title = "Uneven blocks: a few keep the launch going",
        .explanation =
            "Some blocks have far more work than the others. Once those have ended, most "
            "of the GPU is idle.",
        .advice = "Cut the work into pieces of like size, so that a large one is shared by several "
                  "blocks. Or start the largest first, by giving them the lowest block indices.",
        .cure = Cure{.assumption = "all multiprocessors have as much to do",
                     .overlap = imbalance,
                     .evensOut = true,
                     .hidesLatency = true}};
    std::vector<std::string> sentences;
    if (showsInBlocks) {
        sentences.push_back(nameStragglers(*times, launch.series.shape.grid));
        finding.values.emplace_back("median_block_ns", times->median);
        finding.values.emplace_back("longest_block_ns", times->longest);
        finding.cure->overlap = std::max(imbalance, imbalanceOfLives(launch, *times));
    } else {
        finding.explanation =
            "Some multiprocessors work far longer than the others, which are then idle. The usual "
            "cause is that some blocks have more to do, but no times of single blocks confirm it.";
    }
    if (imbalance > 0) {
        sentences.push_back(
            fmt::format("The busiest multiprocessor works {} times as long as the average.",
                        formatNumber(imbalance)));
    }
    finding.arithmetic = join(sentences, " ");
    return {finding};
}

} // namespace wg
