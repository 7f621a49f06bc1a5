#include "core/timeline/flame.h"

#include "core/timeline/activity.h"
#include "core/timeline/host_lines.h"

#include <fmt/format.h>

#include <numeric>
#include <ranges>

namespace wg {
namespace {

struct SampledTime {
    Nanoseconds all = 0, running = 0;
};
using TimeByStack = std::map<HostStackId, SampledTime>;

/// A worker is judged by the GPUs of the process that started it.
std::optional<std::uint32_t> processServedBy(const Trace& trace, const HostThread& thread) {
    if (thread.process != HostThread::noProcess) {
        return thread.process;
    }
    const auto parent = std::ranges::find(trace.processes, thread.parentPid, &Process::pid);
    if (parent == trace.processes.end()) {
        return std::nullopt;
    }
    return parent - trace.processes.begin();
}

TimeByStack timeOfThread(const Trace& trace, HostThreadId thread, const FlameScope& scope,
                         const std::stop_token& stop) {
    const HostTrace& host = hostTraceOf(trace);
    Interval wanted = scope.time;
    std::optional<Coverage> busy;
    if (scope.onlyIdle) {
        const auto process = processServedBy(trace, host.threads[thread]);
        const auto isItsWork = [&](const Series& series) {
            return series.isOwnWork() && trace.tracks[series.track].process == process;
        };
        Interval span = noTime;
        for (const SeriesId series : seriesWhere(trace, isItsWork)) {
            span.include(trace.series[series].span);
        }
        wanted = {std::max(wanted.start, span.start), std::min(wanted.end, span.end)};
        if (wanted.duration() <= 0) {
            return {};
        }
        const auto during = std::make_shared<const std::vector<Interval>>(1, wanted);
        busy.emplace(timeOf(EventSet(trace, isItsWork).during(during).cancelledBy(stop)));
    }
    TimeByStack times;
    host.forEachSample(thread, wanted, [&](const HostSample& sample) {
        throwIfCancelled(stop);
        const Interval part{std::max(sample.time.start, wanted.start),
                            std::min(sample.time.end, wanted.end)};
        Nanoseconds time = part.duration();
        if (busy && host.threads[thread].isSampled() && sample.isOneLook()) {
            // Where the thread went after that look is not known, so the look decides for it all.
            time = busy->within({part.start, part.start + 1}) > 0 ? 0 : time;
        } else if (busy && time > 0) {
            time -= busy->within(part);
        }
        if (time > 0) {
            times[sample.stack].all += time;
            times[sample.stack].running += sample.isRunning ? time : 0;
        }
    });
    return times;
}

std::string labelOfThread(const HostThread& thread) {
    std::string label = fmt::format("Thread {}", thread.number);
    if (!thread.name.empty()) {
        label = fmt::format("{} ({})", thread.name, thread.number);
    }
    return thread.process == HostThread::noProcess ? label + ", in a process without CUDA" : label;
}

class FlameBuilder {
public:
    FlameBuilder(const HostTrace& host, bool showsAllFrames)
        : host_(host), showsAllFrames_(showsAllFrames) {}

    void addThread(const HostThread& thread, const TimeByStack& times) {
        const auto hasOwnCode = [&](const auto& entry) {
            return host_.frames[host_.stacks[entry.first].line].owner != HostFrame::System;
        };
        if (times.empty() || (!showsAllFrames_ && std::ranges::none_of(times, hasOwnCode))) {
            return;
        }
        const std::uint32_t top = addNode(0, labelOfThread(thread), 0);
        for (const auto& [stack, time] : times) {
            for (std::uint32_t node = nodeOf(top, stack);; node = flame_[node].parent) {
                flame_[node].time += time.all;
                flame_[node].running += time.running;
                if (node == 0) {
                    break;
                }
            }
        }
    }

    Flame finish() && {
        for (FlameNode& node : flame_ | std::views::drop(1)) {
            std::ranges::stable_sort(node.children, std::greater{},
                                     [&](std::uint32_t child) { return flame_[child].time; });
        }
        return std::move(flame_);
    }

private:
    std::uint32_t addNode(std::uint32_t parent, std::string label, HostFrameId frame) {
        const auto node = static_cast<std::uint32_t>(flame_.size());
        flame_.push_back({.label = std::move(label),
                          .frame = frame,
                          .parent = parent,
                          .depth = flame_[parent].depth + 1});
        flame_[parent].children.push_back(node);
        return node;
    }

    /// The user's frames are told apart by their lines, and all others by their functions.
    std::uint32_t nodeOf(std::uint32_t node, HostStackId stack) {
        const std::vector<HostFrameId> frames = host_.framesOf(stack);
        bool followsOwnCode = false;
        for (const HostFrameId id : std::views::reverse(frames)) {
            const HostFrame& frame = host_.frames[id];
            const bool isOwn = frame.owner != HostFrame::System;
            if (showsAllFrames_ || isOwn || followsOwnCode) {
                node = childOf(node, id);
            }
            followsOwnCode = isOwn;
        }
        return node;
    }

    std::uint32_t childOf(std::uint32_t parent, HostFrameId id) {
        const HostFrame& frame = host_.frames[id];
        const bool isUsers = frame.owner == HostFrame::User;
        const Key key{parent, frame.function, frame.file, isUsers ? frame.line : 0};
        if (!children_.contains(key)) {
            std::string label = frame.function;
            if (isUsers) {
                label += ", " + placeOf(frame);
            }
            children_[key] = addNode(parent, std::move(label), id);
        }
        return children_.at(key);
    }

    using Key = std::tuple<std::uint32_t, std::string_view, std::string_view, int>;

    const HostTrace& host_;
    bool showsAllFrames_;
    Flame flame_{{.label = "All threads"}};
    std::map<Key, std::uint32_t> children_;
};

} // namespace

Flame buildFlame(const Trace& trace, const FlameScope& scope, const std::stop_token& stop) {
    const HostTrace& host = hostTraceOf(trace);
    std::vector<HostThreadId> threads(host.threads.size());
    std::iota(threads.begin(), threads.end(), 0);
    std::ranges::sort(threads, {}, [&](HostThreadId id) {
        return std::pair(host.threads[id].process, host.threads[id].number);
    });
    FlameBuilder builder(host, scope.showsAllFrames);
    for (const HostThreadId thread : threads) {
        if (scope.showsWorkers || host.threads[thread].process != HostThread::noProcess) {
            builder.addThread(host.threads[thread], timeOfThread(trace, thread, scope, stop));
        }
    }
    return std::move(builder).finish();
}

std::optional<HostThreadId> sampledThreadOf(const HostCatalogue& host, const Track& track) {
    const auto found = std::ranges::find_if(host.threads, [&](const HostThread& thread) {
        return thread.process == track.process && thread.number == track.lane;
    });
    if (found == host.threads.end()) {
        return std::nullopt;
    }
    return found - host.threads.begin();
}

} // namespace wg
