#include "core/session/write/gpu_ranges.h"

#include <map>
#include <queue>

namespace wg {
namespace {

/// Ending a range costs a step for each that was opened after it and is still open. That is none
/// where ranges nest. Past this many, it gets no GpuRange, so that no file can take for ever.
constexpr std::size_t mostCrossedRanges = 1000;

using WorkByDevice = std::map<int, WorkExtent>;

void include(WorkByDevice& sum, const WorkByDevice& more) {
    for (const auto& [device, work] : more) {
        sum[device].include(work);
    }
}

/// The ranges that are open at the time that the sweep has reached.
class OpenRanges {
public:
    OpenRanges(const Trace& trace, Deriver& deriver)
        : trace_(trace), deriver_(deriver), threads_(trace.tracks.size()) {}

    void open(const Event& range) {
        const std::uint32_t thread = trace_.seriesOf(range).track;
        ++opened_;
        threads_[thread].emplace_hint(threads_[thread].end(), opened_, Open{range});
        endings_.push({.time = range.end, .number = opened_, .thread = thread});
    }

    void add(const GpuRanges::StartedWork& started) {
        if (auto& thread = threads_[started.thread]; !thread.empty()) {
            thread.rbegin()->second.work[started.device].include(started.work);
        }
    }

    /// A call that starts at the very end of a range is outside it.
    void closeThoseEndedBy(Nanoseconds time) {
        while (!endings_.empty() && endings_.top().time <= time) {
            close(threads_[endings_.top().thread], endings_.top().number);
            endings_.pop();
        }
    }

private:
    /// Only the range that was opened last collects work. So a range's whole work is its own and
    /// that of all later ones, and it hands its own to the one before when it ends.
    struct Open {
        Event range;
        WorkByDevice work;
    };
    using Thread = std::map<std::uint64_t, Open>; ///< In the order of opening.

    struct Ending {
        Nanoseconds time;
        std::uint64_t number;
        std::uint32_t thread;
        /// The queue's top is the earliest, and of those that end together the innermost.
        bool operator<(const Ending& other) const {
            return std::tie(other.time, number) < std::tie(time, other.number);
        }
    };

    void close(Thread& thread, std::uint64_t number) {
        const auto ending = thread.find(number);
        WorkByDevice whole;
        auto later = ending;
        for (std::size_t steps = 0; later != thread.end() && steps <= mostCrossedRanges; ++steps) {
            include(whole, later->second.work);
            ++later;
        }
        if (later == thread.end()) {
            derive(ending->second.range, whole);
        }
        if (ending != thread.begin()) {
            include(std::prev(ending)->second.work, ending->second.work);
        }
        thread.erase(ending);
    }

    void derive(const Event& range, const WorkByDevice& whole) {
        for (const auto& [device, work] : whole) {
            deriver_.add({.start = work.time.start,
                          .end = work.time.end,
                          .payload = work.pieces,
                          .series = seriesFor(range, device),
                          .correlation = range.correlation});
        }
    }

    SeriesId seriesFor(const Event& range, int device) {
        const auto [series, isNew] = series_.try_emplace({range.series, device});
        if (isNew) {
            const Series& origin = trace_.seriesOf(range);
            series->second = deriver_.addSeries({trace_.trackOf(range).process, device},
                                                {.kind = EventKind::GpuRange,
                                                 .flags = origin.flags & event_flags::notNvtx,
                                                 .name = origin.name,
                                                 .symbol = origin.symbol});
        }
        return series->second;
    }

    const Trace& trace_;
    Deriver& deriver_;
    std::vector<Thread> threads_; ///< By track.
    std::priority_queue<Ending> endings_;
    std::uint64_t opened_ = 0;
    std::map<std::pair<SeriesId, int>, SeriesId> series_; ///< By the range's series and device.
};

} // namespace

void GpuRanges::addRange(const Event& range) {
    if (range.duration() == 0) {
        return;
    }
    const std::size_t thread = trace_.seriesOf(range).track;
    hasRanges_.resize(std::max(hasRanges_.size(), thread + 1));
    hasRanges_[thread] = true;
    ranges_.add(range);
}

void GpuRanges::addStartedWork(const Event& call, int device, const WorkExtent& work) {
    const std::uint32_t thread = trace_.seriesOf(call).track;
    if (thread < hasRanges_.size() && hasRanges_[thread]) {
        startedWork_.add(
            {.callStart = call.start, .thread = thread, .device = device, .work = work});
    }
}

void GpuRanges::finish(Deriver& deriver) {
    OpenRanges open(trace_, deriver);
    auto ranges = ranges_.drain();
    for (auto started = startedWork_.drain(); !started.empty(); started.pop()) {
        const Nanoseconds now = started.front().callStart;
        for (; !ranges.empty() && ranges.front().start <= now; ranges.pop()) {
            open.closeThoseEndedBy(ranges.front().start);
            open.open(ranges.front());
        }
        open.closeThoseEndedBy(now);
        open.add(started.front());
    }
    open.closeThoseEndedBy(allTime.end);
}

} // namespace wg
