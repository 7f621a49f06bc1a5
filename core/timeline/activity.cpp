#include "core/timeline/activity.h"

#include "core/base/parallel.h"
#include "core/timeline/sorting.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

namespace wg {

namespace {

void measure(Activity& activity, std::vector<std::uint32_t> pauses) {
    // A pause is between two calls, wherever the work that those calls started lies in time.
    std::ranges::sort(pauses);
    const auto stretchOf = [&](const Event* piece) {
        return std::ranges::upper_bound(pauses, piece->correlation);
    };
    const Event* last = activity.work.front();
    Nanoseconds reached = last->start, computed = last->start;
    const auto cover = [](const Event& piece, Nanoseconds& end) {
        const Nanoseconds from = std::max(end, piece.start);
        end = std::max(end, piece.end);
        return end - from;
    };
    for (const auto* piece : activity.work) {
        if (piece->start > reached && stretchOf(piece) != stretchOf(last)) {
            activity.unrecorded.push_back({reached, piece->start});
        }
        activity.busy += cover(*piece, reached);
        if (activity.trace->kindOf(*piece) == EventKind::Kernel) {
            activity.computing += cover(*piece, computed);
        }
        last = piece;
    }
    activity.span = {activity.work.front()->start, reached};
    activity.duration = activity.span.duration() - totalTime(activity.unrecorded);
}

std::vector<const Event*>* listFor(const Series& series, Activity& activity) {
    const EventKind kind =
        (series.flags & event_flags::migration) != 0 ? EventKind::Migration : series.kind;
    if (isGpuWork(kind)) {
        return &activity.work;
    }
    if (isCall(kind)) {
        return &activity.calls;
    }
    if (kind == EventKind::Range) {
        return &activity.ranges;
    }
    return kind == EventKind::Migration || kind == EventKind::PageFault ? &activity.paging
                                                                        : nullptr;
}

} // namespace

std::vector<Interval> Activity::gaps(Nanoseconds shortest) const {
    std::vector<Interval> found;
    Nanoseconds reached = span.start;
    for (const auto* piece : work) {
        if (const Interval gap{reached, piece->start};
            gap.duration() >= shortest && overlap(unrecorded, gap) == 0) {
            found.push_back(gap);
        }
        reached = std::max(reached, piece->end);
    }
    return found;
}

std::vector<const Event*>
Activity::workWhere(const std::function<bool(const Event&, const Series&)>& condition) const {
    std::vector<const Event*> chosen;
    std::ranges::copy_if(work, std::back_inserter(chosen), [&](const Event* event) {
        return condition(*event, trace->seriesOf(*event));
    });
    return chosen;
}

std::vector<const Event*> Activity::workOfKind(EventKind kind) const {
    return workWhere([kind](const Event&, const Series& series) { return series.kind == kind; });
}

std::vector<Activity> findActivities(const Trace& trace) {
    std::map<std::pair<std::uint32_t, int>, Activity> byDevice;
    std::vector<std::vector<const Event*>*> lists;
    for (const auto& series : trace.series) {
        lists.push_back(listFor(
            series,
            byDevice[{trace.tracks[series.track].process, trace.tracks[series.track].device}]));
    }
    std::map<std::uint32_t, std::vector<std::uint32_t>> pauses;
    std::shared_ptr<const CallIndex> callIndex;
    auto indexing =
        std::async(std::launch::async, [&] { callIndex = std::make_shared<CallIndex>(trace); });
    for (const auto& event : trace.events) {
        if (auto* list = lists[event.series]) {
            list->push_back(&event);
        } else if (trace.kindOf(event) == EventKind::Pause) {
            pauses[trace.trackOf(event).process].push_back(event.correlation);
        }
    }
    const std::set distinct(lists.begin(), lists.end());
    lists.assign(distinct.begin(), distinct.end());
    forEachInParallel(lists.size(), [&](std::size_t i) {
        if (lists[i]) {
            sortNearlySorted(std::span(*lists[i]), [](const Event* event) { return event->start; });
        }
    });
    indexing.get();

    const auto gpuCount = std::ranges::count_if(
        byDevice, [](const auto& entry) { return !entry.second.work.empty(); });
    std::vector<Activity> activities;
    for (auto& [key, activity] : byDevice) {
        if (activity.work.empty()) {
            continue;
        }
        activity.trace = &trace;
        activity.device = trace.deviceOf({key.first, key.second});
        if (gpuCount > 1) {
            activity.name =
                fmt::format("GPU {} of process {}", key.second, trace.processes[key.first].pid);
        }
        if (const auto host = byDevice.find({key.first, -1});
            host != byDevice.end() && key.second >= 0) {
            activity.calls = gpuCount == 1 ? std::move(host->second.calls) : host->second.calls;
            activity.ranges = host->second.ranges;
        }
        activity.callIndex = callIndex;
        measure(activity, pauses[key.first]);
        activities.push_back(std::move(activity));
    }
    return activities;
}

std::vector<Interval> unite(const std::vector<const Event*>& events) {
    std::vector<Interval> united;
    for (const auto* event : events) {
        if (united.empty() || event->start > united.back().end) {
            united.push_back({event->start, event->end});
        } else {
            united.back().end = std::max(united.back().end, event->end);
        }
    }
    return united;
}

Nanoseconds totalTime(const std::vector<Interval>& intervals) {
    Nanoseconds total = 0;
    for (const auto& interval : intervals) {
        total += interval.duration();
    }
    return total;
}

Nanoseconds totalTime(const std::vector<const Event*>& events) {
    Nanoseconds total = 0;
    for (const auto* event : events) {
        total += event->duration();
    }
    return total;
}

Nanoseconds overlap(const std::vector<Interval>& united, Interval interval) {
    Nanoseconds total = 0;
    for (auto part = std::ranges::upper_bound(united, interval.start, {}, &Interval::end);
         part != united.end() && part->start < interval.end; ++part) {
        total += std::min(part->end, interval.end) - std::max(part->start, interval.start);
    }
    return total;
}

} // namespace wg
