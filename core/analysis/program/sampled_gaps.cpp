#include "core/analysis/program/sampled_gaps.h"

#include "core/analysis/program/host_places.h"
#include "core/analysis/program/timed_causes.h"
#include "core/base/text.h"
#include "core/timeline/flame.h"

#include <cmath>
#include <ranges>

namespace wg {
namespace {

/// With fewer, the proportions are those of chance.
constexpr std::uint64_t fewestSightings = 12;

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
    : trace_(activity.trace), host_(hostTraceOf(trace_)), process_(activity.use.process),
      hasExactTimes_(std::ranges::none_of(host_.threads, &HostThread::isSampled)) {
    if (hasExactTimes_) {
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

bool SampledGaps::isLong(Interval gap) const {
    constexpr Nanoseconds aFewLooks = 8'000'000;
    return hasExactTimes_ || gap.duration() >= aFewLooks;
}

HostFrameId SampledGaps::lineOfLaunch(const Bounds& bounds) const {
    return host_.stacks[host_.originOfCall(process_, bounds.after.correlation).stack].line;
}

void SampledGaps::sight(Interval gap, const Bounds& bounds,
                        const std::vector<ExplainedGap>& timed) {
    for (const HostSample& sample : samplesIn(gap, bounds)) {
        const Interval look{sample.time.start, sample.time.start};
        const auto holdsLook = [look](const ExplainedGap& part) { return part.time.touches(look); };
        if (!gap.touches(look) || std::ranges::any_of(timed, holdsLook)) {
            continue;
        }
        Sightings& sightings = sightings_[lineOfLaunch(bounds)];
        ++sightings.count;
        sightings.all += sample.time.duration();
        ExplainedGap seen = explainSample(sample, bounds);
        seen.time = {};
        sightings.byPlace.try_emplace({seen.cause, seen.line}, seen).first->second.time.end +=
            sample.time.duration();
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
    if (sightings == sightings_.end() || sightings->second.count < fewestSightings) {
        return {};
    }
    std::vector<ExplainedGap> pieces;
    Nanoseconds seen = 0;
    const auto timeAt = [&](Nanoseconds weight) {
        return part.start + std::llround(ratio(weight, sightings->second.all) *
                                         static_cast<double>(part.duration()));
    };
    for (const auto& [place, tally] : sightings->second.byPlace) {
        ExplainedGap& piece = pieces.emplace_back(tally);
        piece.time.start = timeAt(seen);
        seen += tally.time.end;
        piece.time.end = timeAt(seen);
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
        // A look before the gap says nothing about it, so the first one inside stands for its
        // start.
        const bool isStale =
            !hasExactTimes_ && sample.isOneLook() && sample.time.start < part.start;
        if (isStale || overlap(sample.time, part) == 0) {
            continue;
        }
        ExplainedGap piece = explainSample(sample, bounds);
        piece.time = partWithin(sample.time, part);
        if (pieces.empty() && !hasExactTimes_) {
            piece.time.start = part.start;
        }
        pieces.push_back(piece);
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
