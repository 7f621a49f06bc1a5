#include "core/analysis/program/timed_causes.h"

namespace wg {
namespace {

constexpr Nanoseconds longestUsualCall = 20'000;

/// The line that its thread was in for most of it, or 0.
HostFrameId lineOfCollection(const HostTrace& host, const GarbageCollection& collection) {
    std::map<HostFrameId, Nanoseconds> timeByLine;
    host.forEachSample(collection.thread, collection.time, [&](const HostSample& sample) {
        if (sample.time.start >= collection.time.start || !sample.isOneLook()) {
            timeByLine[host.stacks[sample.stack].line] += overlap(sample.time, collection.time);
        }
    });
    for (const auto [line, time] : timeByLine) {
        if (2 * time > collection.time.duration()) {
            return line;
        }
    }
    return 0;
}

} // namespace

const std::vector<Event>& OpenEvents::within(Interval gap) {
    std::erase_if(open_, [&](const Event& event) { return event.end <= gap.start; });
    for (; !events_.empty() && events_.front().start < gap.end; events_.pop()) {
        if (events_.front().end > gap.start) {
            open_.push_back(events_.front());
        }
    }
    return open_;
}

TimedCauses::TimedCauses(const Activity& activity)
    : activity_(activity), host_(hostTraceOf(activity.trace)),
      // A thread that waits for the GPU while that is idle is not the one that it waits for.
      calls_(
          activity.calls([](const Series& call) { return !call.name.ends_with("Synchronize"); })) {}

HostFrameId TimedCauses::lineOf(const Event& call) const {
    return host_.lineOf(host_.originOf(activity_.trace, call));
}

std::vector<ExplainedGap> TimedCauses::of(Interval gap) {
    std::vector<ExplainedGap> parts;
    for (const Event& call : calls_.within(gap)) {
        if (overlap(call.time(), gap) > longestUsualCall) {
            parts.push_back(
                {{GapCause::Call, activity_.trace.seriesOf(call).name}, call.time(), lineOf(call)});
        }
    }
    for (const GarbageCollection& collection : host_.collections) {
        if (collection.time.start >= gap.end) {
            break;
        }
        if (collection.time.end > gap.start &&
            host_.threads[collection.thread].process == activity_.use.process) {
            parts.push_back(
                {{GapCause::Collector}, collection.time, lineOfCollection(host_, collection)});
        }
    }
    std::ranges::stable_sort(parts, {}, [](const ExplainedGap& part) { return part.time.start; });
    Union covered;
    for (ExplainedGap& part : parts) {
        part.time = covered.add(partWithin(part.time, gap));
    }
    std::erase_if(parts, [](const ExplainedGap& part) { return part.time.duration() <= 0; });
    return parts;
}

std::optional<ExplainedGap> TimedCauses::mainCallOf(Interval gap) {
    const Nanoseconds half = activity_.countedWithin(gap) / 2;
    std::map<std::string_view, Nanoseconds> inCalls;
    for (const Event& call : calls_.within(gap)) {
        const std::string_view name = activity_.trace.seriesOf(call).name;
        inCalls[name] += activity_.countedWithin(partWithin(call.time(), gap));
        if (inCalls[name] > half) {
            return ExplainedGap{{GapCause::Call, name}, gap, lineOf(call)};
        }
    }
    return std::nullopt;
}

} // namespace wg
