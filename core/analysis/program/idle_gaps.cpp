// Long stretches in which the GPU had nothing to do, by what the host did in them.
#include "core/analysis/program/host_places.h"
#include "core/analysis/program/host_time.h"
#include "core/analysis/program/program_cure.h"
#include "core/analysis/program/thresholds.h"
#include "core/analysis/rules.h"

namespace wg {
namespace {

constexpr std::size_t causesShown = 6;

struct Gaps {
    explicit Gaps(const Trace& trace) : lines(trace), otherLines(trace) {}

    std::uint64_t count = 0;
    Nanoseconds idle = 0, asleep = 0;
    Interval longest;
    Nanoseconds longestIdle = 0;
    std::vector<Interval> onPaper;
    /// The part of each that the GPU's work since the long gap before could hide.
    std::vector<Interval> hideable;
    HostPlaces lines, otherLines; ///< As in ExplainedGap.

    void include(const Gaps& other) {
        count += other.count;
        idle += other.idle;
        asleep += other.asleep;
        if (other.longestIdle > longestIdle) {
            longest = other.longest;
            longestIdle = other.longestIdle;
        }
        onPaper.insert(onPaper.end(), other.onPaper.begin(), other.onPaper.end());
        hideable.insert(hideable.end(), other.hideable.begin(), other.hideable.end());
        lines.include(other.lines);
        otherLines.include(other.otherLines);
    }
};

using GapsByCause = std::map<GapCause, Gaps>;

/// What each cause has of one gap. `hideable` is the part of that which earlier work could hide.
GapsByCause divideGap(const Activity& activity, Interval gap,
                      const std::vector<ExplainedGap>& parts, Interval hideable) {
    GapsByCause shares;
    const bool isOnPaper = hideable.start <= hideable.end;
    for (const ExplainedGap& part : parts) {
        const auto [entry, isNew] = shares.try_emplace(part.cause, activity.trace);
        Gaps& share = entry->second;
        // A gap with one cause is all that cause's, even where a range leaves its edges out.
        const Interval time = parts.size() == 1 ? gap : part.time;
        const Nanoseconds idle = activity.countedWithin(time);
        share.count = 1;
        share.idle += idle;
        share.asleep += part.isAsleep ? idle : 0;
        share.longest = {isNew ? time.start : share.longest.start, time.end};
        share.longestIdle = share.idle;
        share.lines.addLine(part.line, static_cast<double>(idle));
        share.otherLines.addLine(part.otherLine,
                                 part.otherLine != 0 ? static_cast<double>(idle) : 0);
        if (isOnPaper) {
            share.onPaper.push_back(part.time);
        }
        if (isOnPaper && overlap(time, hideable) > 0) {
            share.hideable.push_back({time.start, std::min(time.end, hideable.end)});
        }
    }
    return shares;
}

/// One cause that covers most of the gap stays alone.
std::vector<ExplainedGap> withOwnCodeBetween(const std::vector<ExplainedGap>& parts, Interval gap) {
    if (parts.size() == 1 && 2 * parts.front().time.duration() > gap.duration()) {
        return parts;
    }
    std::vector<ExplainedGap> all;
    Nanoseconds reached = gap.start;
    for (const ExplainedGap& part : parts) {
        if (part.time.start > reached) {
            all.push_back({.time = {reached, part.time.start}});
        }
        all.push_back(part);
        reached = part.time.end;
    }
    if (reached < gap.end) {
        all.push_back({.time = {reached, gap.end}});
    }
    return all;
}

struct LongGaps {
    GapsByCause byCause;
    std::uint64_t count = 0; ///< One with several causes counts once.
};

LongGaps findLongGaps(const Activity& activity, GapCauses& causes) {
    std::uint64_t gapCount = 0;
    GapsByCause byCause;
    const Nanoseconds paperEnd = paperSpanOf(activity).end;
    const IntervalSource next = gapsOf(activity, longGap);
    Nanoseconds workSince = activity.use.span.start;
    while (const auto gap = next()) {
        const std::vector<ExplainedGap> parts = withOwnCodeBetween(causes.of(*gap), *gap);
        ++gapCount;
        Interval hideable = noTime;
        if (gap->start <= paperEnd) {
            hideable = {gap->start, std::min(gap->end, gap->start + (gap->start - workSince))};
        }
        workSince = gap->end;
        for (const auto& [cause, share] : divideGap(activity, *gap, parts, hideable)) {
            byCause.try_emplace(cause, activity.trace).first->second.include(share);
        }
    }
    return {std::move(byCause), gapCount};
}

bool isCallWith(const GapCause& cause, std::initializer_list<std::string_view> parts) {
    return cause.kind == GapCause::Call && std::ranges::any_of(parts, [&](std::string_view part) {
               return cause.name.find(part) != std::string_view::npos;
           });
}

bool isAllocation(const GapCause& cause) {
    return isCallWith(cause, {"Malloc", "Alloc", "Free"});
}

std::string adviceForCode(const Gaps& gaps, bool isPyTorch) {
    if (2 * gaps.asleep > gaps.idle) {
        return "The thread sleeps there: in a sleep, on a lock, or for a file or the network. Do "
               "that less often, or on another thread while this one queues the GPU's next work.";
    }
    if (isPyTorch) {
        return "Make this code faster, or take it off the GPU's path. What prepares data can run "
               "in "
               "a DataLoader's workers, or on the GPU as tensor operations. What only logs or "
               "checks can run every so many steps.";
    }
    return "Make this code faster, move it into a kernel, or let it run beside the GPU's work: "
           "queue the next work first, and wait for the GPU as late as possible.";
}

std::string adviceForGaps(const GapCause& cause, const Gaps& gaps, const Trace& trace) {
    const bool isPyTorch = usesPyTorch(trace);
    switch (cause.kind) {
    case GapCause::LoadingInProcess:
        return "The batches are made in the training process itself. Give the DataLoader "
               "num_workers=4 or more, so that they are made while the GPU works.";
    case GapCause::WaitingForWorkers:
        return "The workers do not keep up. Raise the DataLoader's num_workers, or make loading a "
               "sample cheaper.";
    case GapCause::StartingWorkers:
        return "The workers are started anew for each epoch. Give the DataLoader "
               "persistent_workers=True.";
    case GapCause::Collector:
        return "Keep gc.collect() out of the loop. If Python collects by itself, call gc.freeze() "
               "after the set-up, so that it no longer goes through all that was made then.";
    case GapCause::Importing:
        return "Python loads modules there, which it does once. Only a short run notices it.";
    case GapCause::Function:
    case GapCause::Line: return adviceForCode(gaps, isPyTorch);
    default: break;
    }
    if (isAllocation(cause)) {
        return isPyTorch
                   ? "PyTorch's cache of memory should make these calls needless. Keep "
                     "torch.cuda.empty_cache() out of the loop, and the shapes steady."
                   : "Allocate once and reuse the memory, or use cudaMallocAsync, which keeps "
                     "a pool.";
    }
    if (isCallWith(cause, {"Library", "Module"})) {
        return "A kernel is loaded at its first launch. If that matters, warm up first, or set "
               "CUDA_MODULE_LOADING=EAGER.";
    }
    std::string advice = "Make the host's work there faster, or let it run beside the GPU's: queue "
                         "the next work first, and wait for the GPU as late as possible.";
    if (cause.kind == GapCause::OwnCode && hostTraceOf(trace).threads.empty()) {
        advice += isPyTorch ? " Ranges from torch.cuda.nvtx.range() show which part it is."
                            : " NVTX ranges around host code show which part it is.";
    }
    return advice;
}

ProgramCure::Standing standingOf(const GapCause& cause) {
    if (cause.isDataLoader() || isAllocation(cause) || cause.kind == GapCause::Collector) {
        return ProgramCure::Plain;
    }
    return cause.isCode() ? ProgramCure::Conditional : ProgramCure::Remainder;
}

/// Without a cause, they are the gaps that are left when those with one have been named.
Finding describeGaps(const Activity& activity, const std::optional<GapCause>& named,
                     const Gaps& gaps) {
    const GapCause cause = named.value_or(GapCause());
    ProgramCure cure(activity, standingOf(cause));
    // Outside a loop, the host's work is mostly set-up and checks, which can at best be overlapped.
    const bool canGo = cure.standing == ProgramCure::Plain || !activity.isWhole();
    for (const Interval gap : canGo ? gaps.onPaper : gaps.hideable) {
        cure.takeOutHostTime(gap);
    }
    Finding finding{
        .title = fmt::format("The GPU waits for the host in {}", counted(gaps.count, "long gap")),
        .explanation = fmt::format("The GPU has nothing queued meanwhile. The longest gap is {}.",
                                   formatTime(gaps.longestIdle)),
        .arithmetic = fmt::format("These gaps of {} or more add up to {}, which is {} of {}.",
                                  formatTime(longGap), formatTime(gaps.idle),
                                  formatPercent(ratio(gaps.idle, activity.duration)),
                                  formatTime(activity.duration)),
        .advice = adviceForGaps(cause, gaps, activity.trace),
        .interval = gaps.longest,
        .values = {{"gaps", gaps.count}, {"idle_ns", gaps.idle}},
        .programCure = finished(std::move(cure)),
        .paperChange = canGo ? "without the host's time in these gaps"
                             : "with the host's work in each gap beside the GPU's work before it"};
    const HostTrace& host = hostTraceOf(activity.trace);
    finding.hostCause = linkToHostLine(host, gaps.otherLines.heaviest());
    gaps.lines.attachTo(finding, "idle time");
    if (named && cause.kind == GapCause::Line) { // its place says the rest
        finding.subject = lastingNameOf(host, gaps.lines.heaviest());
    } else if (named) {
        finding.subject = cause.describe();
        finding.title += ", in " + finding.subject;
    }
    return finding;
}

Finding describeStandstills(const Activity& activity, const Gaps& gaps) {
    return {
        .severity = matters(gaps.idle, Share::Tenth, activity) ? Severity::Problem : Severity::Note,
        .title = fmt::format("The GPU stands still in {}, although work is queued",
                             counted(gaps.count, "long gap")),
        .explanation = "The session does not show why. The work may wait for an event of another "
                       "GPU or for a host function, another process may have the GPU, or the "
                       "recording may lack some work.",
        .arithmetic = fmt::format(
            "These gaps add up to {}, which is {} of {}.", formatTime(gaps.idle),
            formatPercent(ratio(gaps.idle, activity.duration)), formatTime(activity.duration)),
        .advice = "Check that no other process uses this GPU, and what its streams wait for.",
        .interval = gaps.longest,
        .values = {{"gaps", gaps.count}, {"idle_ns", gaps.idle}},
        .subject = "queued"};
}

} // namespace

Findings findIdleGaps(const Activity& activity) {
    if (!matters(activity.idle, Share::Twentieth, activity)) {
        return {};
    }
    Findings findings;
    Gaps others(activity.trace);
    const SampledGaps samples(activity);
    GapCauses causes(activity, samples);
    std::map<std::string, double> timeOfOthers;
    const LongGaps all = findLongGaps(activity, causes);
    for (const auto& [cause, gaps] : all.byCause) {
        if (cause.kind == GapCause::NotTheHost) {
            if (matters(gaps.idle, Share::Twentieth, activity)) {
                findings.push_back(describeStandstills(activity, gaps));
            }
        } else if (cause.kind != GapCause::OwnCode &&
                   matters(gaps.idle, Share::Twentieth, activity)) {
            findings.push_back(describeGaps(activity, cause, gaps));
            if (cause.kind == GapCause::WaitingForWorkers) {
                findings.back().hostCause = linkToHostLine(hostTraceOf(activity.trace),
                                                           samples.lineOfWorkers(gaps.longest));
            }
        } else {
            others.include(gaps);
            timeOfOthers[cause.describe()] += static_cast<double>(gaps.idle);
        }
    }
    others.count = std::min(others.count, all.count);
    if (others.count > 0 && matters(others.idle, Share::Tenth, activity)) {
        Finding& rest = findings.emplace_back(describeGaps(activity, std::nullopt, others));
        const Chart chart = chartOfLargest("The gaps, by what the host mostly did in each",
                                           Chart::Time, timeOfOthers, causesShown);
        const ChartPoint& largest = chart.points.front();
        rest.explanation.insert(0, fmt::format("For {} of that time the host was mostly in {}. ",
                                               formatPercent(ratio(largest.y, others.idle)),
                                               largest.label));
        rest.charts = {chart};
        if (2 * others.lines.shareOfHeaviest() < 1) { // no one line is to blame
            rest.hostCode.reset();
        }
        rest.hostCause.reset();
    }
    return findings;
}

} // namespace wg
