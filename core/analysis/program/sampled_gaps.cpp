#include "core/analysis/program/sampled_gaps.h"

#include "core/analysis/program/host_places.h"
#include "core/analysis/program/timed_causes.h"
#include "core/timeline/flame.h"

#include <ranges>

namespace wg {
namespace {

/// As the collector takes them.
constexpr Nanoseconds hostSamplingPeriod = 2'000'000;
/// With fewer, the proportions are those of chance.
constexpr std::uint64_t fewestSightings = 12;

/// When the thread was really seen there. A stretch reaches half-way to the looks on both sides,
/// and so into gaps in which the thread was elsewhere.
std::vector<Nanoseconds> looksWithin(Interval gap, const HostSample& sample,
                                     const HostCatalogue& host) {
    constexpr Nanoseconds usualTick = 4'000'000; // on which running native code gives its stack
    const bool isNative = host.frames[host.stacks[sample.stack].line].language == HostFrame::Native;
    const Nanoseconds period = isNative && sample.isRunning ? usualTick : hostSamplingPeriod;
    const Nanoseconds count =
        std::max<Nanoseconds>(1, (sample.time.duration() + period / 2) / period);
    const Nanoseconds spacing = std::max<Nanoseconds>(1, sample.time.duration() / count);
    const Nanoseconds passed = std::max<Nanoseconds>(0, gap.start - sample.time.start) / spacing;
    std::vector<Nanoseconds> looks;
    for (Nanoseconds look = sample.time.start + passed * spacing + spacing / 2;
         look < std::min(gap.end, sample.time.end); look += spacing) {
        if (look >= gap.start) {
            looks.push_back(look);
        }
    }
    return looks;
}

bool isInFile(const HostFrame& frame, std::string_view file) {
    return frame.file.ends_with(file);
}

bool fetchesData(const HostFrame& frame) {
    return isInFile(frame, "torch/utils/data/_utils/fetch.py");
}

bool isOfDataLoader(const HostFrame& frame) {
    return isInFile(frame, "torch/utils/data/dataloader.py");
}

/// `frames` run inwards from the loader's first.
GapCause::Kind workOfLoader(const HostCatalogue& host, std::span<const HostFrameId> frames) {
    for (const HostFrameId id : frames) {
        const HostFrame& frame = host.frames[id];
        if (fetchesData(frame)) {
            return GapCause::LoadingInProcess;
        }
        const std::string_view name = frame.function;
        if (isOfDataLoader(frame) &&
            (name.ends_with("_get_iterator") || name.ends_with("_shutdown_workers"))) {
            return GapCause::StartingWorkers;
        }
        if (isOfDataLoader(frame) && name.ends_with("_get_data")) {
            return GapCause::WaitingForWorkers;
        }
    }
    return GapCause::OwnCode; // its own bookkeeping
}

std::vector<HostFrameId> outermostFirst(const HostCatalogue& host, HostStackId stack) {
    std::vector<HostFrameId> frames = host.framesOf(stack);
    std::ranges::reverse(frames);
    return frames;
}

bool hasFunctionOf(const HostCatalogue& host, HostStackId stack, const HostFrame& frame) {
    for (; stack != 0; stack = host.stacks[stack].caller) {
        const HostFrame& other = host.frames[host.stacks[stack].frame];
        if (other.function == frame.function && other.file == frame.file) {
            return true;
        }
    }
    return false;
}

} // namespace

GapBounds::GapBounds(const Activity& activity)
    // The work that ends a part's last gap lies outside the part.
    : work_(activity.work().during(nullptr).inOrder({activity.use.span.start, allTime.end})) {}

std::optional<SampledGaps::Bounds> GapBounds::of(Interval gap) {
    for (; !work_.empty() && work_.front().start < gap.end; work_.pop()) {
        last_ = work_.front();
    }
    if (work_.empty()) {
        return std::nullopt;
    }
    return SampledGaps::Bounds{.before = last_.value_or(work_.front()), .after = work_.front()};
}

SampledGaps::SampledGaps(const Activity& activity)
    : trace_(activity.trace), host_(hostTraceOf(trace_)), process_(activity.use.process) {
    if (host_.threads.empty()) {
        return;
    }
    GapBounds bounds(activity);
    TimedCauses timed(activity);
    const Nanoseconds until = paperSpanOf(activity).end;
    const IntervalSource next = gapsOf(activity, longGap);
    for (auto gap = next(); gap && gap->start <= until; gap = next()) {
        if (const auto around = bounds.of(*gap); around && !isLong(*gap)) {
            sight(*gap, *around, timed.of(*gap));
        }
    }
}

bool SampledGaps::isLong(Interval gap) {
    return gap.duration() >= 3 * hostSamplingPeriod;
}

HostFrameId SampledGaps::lineOfLaunch(const Bounds& bounds) const {
    return host_.stacks[host_.originOfCall(process_, bounds.after.correlation).stack].line;
}

void SampledGaps::sight(Interval gap, const Bounds& bounds,
                        const std::vector<ExplainedGap>& timed) {
    for (const HostSample& sample : samplesIn(gap, bounds)) {
        for (const Nanoseconds look : looksWithin(gap, sample, host_)) {
            const auto holdsLook = [look](const ExplainedGap& part) {
                return part.time.touches({look, look});
            };
            if (std::ranges::any_of(timed, holdsLook)) {
                continue;
            }
            Sightings& sightings = sightings_[lineOfLaunch(bounds)];
            ++sightings.all;
            ExplainedGap seen = explainSample(sample, bounds);
            seen.time = {};
            ++sightings.byPlace.try_emplace({seen.cause, seen.line}, seen).first->second.time.end;
        }
    }
}

std::vector<HostSample> SampledGaps::samplesIn(Interval gap, const Bounds& bounds) const {
    std::vector<Track> threads;
    if (const auto call = bounds.after.call()) {
        threads.push_back(trace_.tracks[trace_.series[call->series].track]);
    }
    const auto main = static_cast<std::uint32_t>(trace_.processes[process_].pid);
    threads.push_back({.process = process_, .lane = main});
    for (const Track& track : threads) {
        const auto thread = sampledThreadOf(host_, track);
        if (!thread) {
            continue;
        }
        std::vector<HostSample> samples;
        Nanoseconds onLines = 0;
        host_.forEachSample(*thread, gap, [&](const HostSample& sample) {
            samples.push_back(sample);
            onLines += host_.stacks[sample.stack].line != 0 ? overlap(sample.time, gap) : 0;
        });
        if (2 * onLines >= gap.duration()) {
            return samples;
        }
    }
    return {};
}

/// The cause is the outermost of the user's functions that does not start the GPU's work, so that
/// all lines and helpers of one function are one cause.
ExplainedGap SampledGaps::explainSample(const HostSample& sample, const Bounds& bounds) const {
    ExplainedGap found{.time = sample.time,
                       .line = host_.stacks[sample.stack].line,
                       .isAsleep = !sample.isRunning};
    if (found.line == 0) {
        return found;
    }
    const std::array launching{host_.originOfCall(process_, bounds.before.correlation).stack,
                               host_.originOfCall(process_, bounds.after.correlation).stack};
    const std::vector<HostFrameId> frames = outermostFirst(host_, sample.stack);
    HostFrameId caller = 0;
    for (std::size_t depth = 0; depth < frames.size(); ++depth) {
        const HostFrame& frame = host_.frames[frames[depth]];
        if (isOfDataLoader(frame)) {
            const HostFrameId maker = found.line;
            found.cause = {workOfLoader(host_, std::span(frames).subspan(depth))};
            found.line = caller != 0 ? caller : maker;
            found.otherLine = maker != found.line ? maker : 0;
            return found;
        }
        if (caller != 0 && frame.file.starts_with("<frozen importlib")) {
            return {.cause = {GapCause::Importing}, .time = sample.time, .line = caller};
        }
        if (frame.owner != HostFrame::User) {
            continue;
        }
        const auto launches = [&](HostStackId stack) { return hasFunctionOf(host_, stack, frame); };
        const bool isNamed = !frame.function.ends_with('>'); // as <genexpr> and <lambda> are not
        if (!found.cause.isCode() && caller != 0 && isNamed &&
            std::ranges::none_of(launching, launches)) {
            found.cause = {GapCause::Function, frame.function, frame.file};
            found.otherLine = caller;
        }
        caller = frames[depth];
    }
    if (!found.cause.isCode()) {
        const HostFrame& frame = host_.frames[found.line];
        found.cause = {.kind = GapCause::Line, .file = frame.file, .line = frame.line};
    }
    return found;
}

std::vector<ExplainedGap> SampledGaps::shareOut(Interval part, const Bounds& bounds) const {
    const auto sightings = sightings_.find(lineOfLaunch(bounds));
    if (sightings == sightings_.end() || sightings->second.all < fewestSightings) {
        return {};
    }
    std::vector<ExplainedGap> pieces;
    Nanoseconds seen = 0;
    const auto all = static_cast<Nanoseconds>(sightings->second.all);
    for (const auto& [place, tally] : sightings->second.byPlace) {
        ExplainedGap& piece = pieces.emplace_back(tally);
        piece.time.start = part.start + part.duration() * seen / all;
        seen += tally.time.end;
        piece.time.end = part.start + part.duration() * seen / all;
    }
    return pieces;
}

std::vector<ExplainedGap> SampledGaps::explain(Interval part, Interval gap,
                                               const Bounds& bounds) const {
    if (!isLong(gap)) {
        return shareOut(part, bounds);
    }
    std::vector<ExplainedGap> pieces;
    for (const HostSample& sample : samplesIn(part, bounds)) {
        if (overlap(sample.time, part) > 0) {
            ExplainedGap& piece = pieces.emplace_back(explainSample(sample, bounds));
            piece.time = {std::max(sample.time.start, part.start),
                          std::min(sample.time.end, part.end)};
        }
    }
    return pieces;
}

HostFrameId SampledGaps::lineOfWorkers(Interval time) const {
    HostPlaces places(trace_);
    const auto fetches = [&](HostFrameId id) { return fetchesData(host_.frames[id]); };
    for (HostThreadId thread = 0; thread < host_.threads.size(); ++thread) {
        if (host_.threads[thread].parentPid != trace_.processes[process_].pid) {
            continue;
        }
        host_.forEachSample(thread, time, [&](const HostSample& sample) {
            if (std::ranges::any_of(host_.framesOf(sample.stack), fetches)) {
                places.addLine(host_.stacks[sample.stack].line,
                               static_cast<double>(overlap(sample.time, time)));
            }
        });
    }
    return places.heaviest();
}

} // namespace wg
