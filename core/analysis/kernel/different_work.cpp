// Whether repeated runs executed the same instructions and, if not, on which branches they part.
#include "core/analysis/instruction_classes.h"
#include "core/analysis/rules.h"

namespace wg {
namespace {

using Count = std::uint64_t InstructionCounts::*;

std::pair<std::uint64_t, std::uint64_t> rangeOf(const InstructionRow& row, Count count) {
    std::pair range{row.counts.*count, row.counts.*count};
    for (const auto& run : row.repeats) {
        range = {std::min(range.first, run.*count), std::max(range.second, run.*count)};
    }
    return range;
}

std::uint64_t variation(const InstructionRow& row, Count count) {
    return rangeOf(row, count).second - rangeOf(row, count).first;
}

/// Rows that threads reached equally often in every run, but with other outcomes; branches before
/// other predicated instructions. A loop's own branch is reached unequally as soon as it decides
/// otherwise, so failing those, the first branch with other outcomes.
std::vector<std::size_t> findPartings(const LaunchProfile& profile) {
    std::vector<std::size_t> branches, predicated, loops;
    for (std::size_t index = 0; index < profile.rows.size(); ++index) {
        const auto& row = profile.rows[index];
        const bool isBranch = classOf(*row.instruction) == "Control flow",
                   reachedAlike = variation(row, &InstructionCounts::threads) == 0;
        if (variation(row, &InstructionCounts::threadsOn) == 0) {
            continue;
        }
        if (reachedAlike) {
            (isBranch ? branches : predicated).push_back(index);
        } else if (isBranch && row.instruction->isPredicated() && loops.empty()) {
            loops.push_back(index);
        }
    }
    return !branches.empty() ? branches : !predicated.empty() ? predicated : loops;
}

Chart chartOfTaken(const InstructionRow& row) {
    Chart chart{Chart::Bars, "Times that threads took it, in each run"};
    chart.points.push_back({"Run 1", static_cast<double>(row.counts.threadsOn)});
    for (const auto& run : row.repeats) {
        chart.points.push_back(
            {fmt::format("Run {}", chart.points.size() + 1), static_cast<double>(run.threadsOn)});
    }
    return chart;
}

} // namespace

Findings findDifferentWork(const LaunchFacts& launch) {
    const auto& profile = launch.profile;
    if (profile.repeats == 0) {
        return {};
    }
    std::vector<double> totals(std::min<std::size_t>(profile.repeats, 1000) + 1);
    totals.front() = static_cast<double>(launch.total.executions);
    for (const auto& row : profile.rows) {
        for (std::size_t run = 1; run < totals.size() && run <= row.repeats.size(); ++run) {
            totals[run] += static_cast<double>(row.repeats[run - 1].executions);
        }
    }
    Chart chart{Chart::Bars, "Warp instructions in each run"};
    for (const double total : totals) {
        chart.points.push_back({fmt::format("Run {}", chart.points.size() + 1), total});
    }
    const auto [fewest, most] = std::ranges::minmax(totals);
    const auto counts = fmt::format(
        "Over {} runs the kernel executed {} warp instructions. The counts are exact, and cover "
        "all "
        "multiprocessors.",
        totals.size(),
        fewest == most ? formatNumber(most)
                       : fmt::format("from {} to {}", formatNumber(fewest), formatNumber(most)));

    Findings findings;
    for (const auto index : findPartings(profile)) {
        const auto link = linkTo(profile, index);
        if (findings.size() == 5 || std::ranges::any_of(findings, [&](const Finding& earlier) {
                return earlier.code->text == link.text;
            })) {
            continue;
        }
        const auto reached = rangeOf(profile.rows[index], &InstructionCounts::threads),
                   taken = rangeOf(profile.rows[index], &InstructionCounts::threadsOn);
        findings.push_back(
            {.severity = Severity::Problem,
             .title = "Different work: the runs part at this branch",
             .explanation = "The same launch takes other paths from run to run, which is more than "
                            "timing noise. The "
                            "condition depends on a race, on the order of atomics, or on data that "
                            "changes between runs.",
             .arithmetic =
                 fmt::format("Threads reached it {} times, and took it {} to {} times. {}",
                             reached.first == reached.second
                                 ? formatCount(reached.first)
                                 : fmt::format("{} to {}", formatCount(reached.first),
                                               formatCount(reached.second)),
                             formatCount(taken.first), formatCount(taken.second), counts),
             .advice =
                 "Check what the condition reads. If the runs should be alike, look for a missing "
                 "barrier "
                 "(compute-sanitizer --tool racecheck), uninitialised memory or an unseeded input.",
             .code = link,
             .charts = {chartOfTaken(profile.rows[index])}});
    }
    if (!findings.empty()) {
        return findings;
    }
    return {
        {.title = "Timing noise alone: every run did the same work",
         .explanation =
             fewest == most
                 ? "Each instruction ran equally often in every run, so any change in time is "
                   "noise "
                   "from clocks, caches and scheduling."
                 : "Threads executed the same instructions in every run. Only their grouping into "
                   "warps differed, as lanes came together again sooner or later.",
         .arithmetic = counts,
         .charts = {chart}}};
}

} // namespace wg
