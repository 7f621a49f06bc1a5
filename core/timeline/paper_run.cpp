#include "core/timeline/paper_run.h"

#include "core/session/host_trace.h"
#include "core/session/tracing_cost.h"
#include "core/timeline/tracing_time.h"

#include <cmath>
#include <numeric>
#include <set>

namespace wg {
namespace {

// What the recording shows only where it decided the time. Measured on an H100, with the examples.
/// From the end of one kernel to the start of the next, if that was queued.
constexpr Nanoseconds handOverTime = 1'100;
/// From the end of a launch call to the start of its kernel, on an idle GPU.
constexpr Nanoseconds launchLatency = 3'000;
/// From the end of the awaited work to the return of the wait.
constexpr Nanoseconds wakeUpTime = 2'000;

} // namespace

void PaperChange::include(const PaperChange& other) {
    hostTimeOut.insert(hostTimeOut.end(), other.hostTimeOut.begin(), other.hostTimeOut.end());
    for (const auto& [id, share] : other.shortened) {
        double& own = shortened.try_emplace(id, share).first->second;
        own = std::min(own, share);
    }
}

ShortenedClock::ShortenedClock(std::vector<Interval> out) : out_(unionOf(std::move(out))) {
    for (const Interval interval : out_) {
        outBefore_.push_back(outBefore_.back() + interval.duration());
    }
}

Nanoseconds ShortenedClock::at(Nanoseconds time) const {
    const auto next = std::ranges::upper_bound(out_, time, {}, &Interval::end);
    const Nanoseconds reached = next == out_.end() ? time : std::min(time, next->start);
    return reached - outBefore_[next - out_.begin()];
}

/// Goes through the recording in the order of its time, in which each cause comes before its
/// effect.
class PaperRun::Progress {
public:
    Progress(const PaperRun& run, const PaperChange& change)
        : run_(run), change_(change), takenOut_(unionOf(change.hostTimeOut)),
          hostWork_(countedTimeOut(run, change)), done_{run.span_.start, run.span_.start} {}

    Nanoseconds end() {
        for (const Piece& piece : run_.pieces_) {
            const auto shortened = change_.shortened.find(piece.id);
            const double share = shortened == change_.shortened.end() ? 1 : shortened->second;
            const Nanoseconds start = startOf(piece);
            ends_.push_back(start +
                            std::llround(share * static_cast<double>(piece.time.duration())));
        }
        // If the span ends in a gap, that lasts until the host asks for the next piece of work.
        const Nanoseconds end = run_.span_.end;
        if (doneBy(end).recorded == end) {
            return done_.onPaper;
        }
        return startOf({.time = {end, end}, .handedOver = end});
    }

private:
    /// An instant of the recording, and when it comes on paper.
    struct Moment {
        Nanoseconds recorded = 0, onPaper = 0;
    };

    static ShortenedClock countedTimeOut(const PaperRun& run, const PaperChange& change) {
        std::vector<Interval> all = run.ourTime_, out;
        all.insert(all.end(), change.hostTimeOut.begin(), change.hostTimeOut.end());
        for (const Interval time : all) {
            // What the host did before the span is not the span's to save.
            const Interval counted{std::max(run.counted_.at(time.start), run.span_.start),
                                   run.counted_.at(time.end)};
            if (counted.duration() > 0) {
                out.push_back(counted);
            }
        }
        return ShortenedClock(std::move(out));
    }

    /// Of the two things that a piece waits for, the one that held it up in the recording keeps its
    /// recorded delay, and the other gets the usual one.
    Nanoseconds startOf(const Piece& piece) {
        for (; waitsDone_ < run_.waits_.size(); ++waitsDone_) {
            const Wait& wait = run_.waits_[waitsDone_];
            if (wait.time.end > piece.time.start || (wait.copy && *wait.copy >= ends_.size())) {
                break;
            }
            resumptions_.push_back({wait.time.end, endOf(wait)});
        }
        const Moment done = doneBy(piece.time.start);
        const Nanoseconds afterGpu = piece.time.start - done.recorded;
        if (!piece.handedOver) { // all that is known of the host is the gap that it left
            const Nanoseconds left = hostWork_.at(piece.time.start) - hostWork_.at(done.recorded);
            return done.onPaper + std::max(left, std::min(afterGpu, handOverTime));
        }
        const Nanoseconds afterHost = piece.time.start - *piece.handedOver;
        const Nanoseconds handedOver = hostAt(*piece.handedOver);
        if (*piece.handedOver + launchLatency <= done.recorded) {
            return std::max(done.onPaper + afterGpu, handedOver + launchLatency);
        }
        return std::max(done.onPaper + std::min(afterGpu, handOverTime), handedOver + afterHost);
    }

    Nanoseconds endOf(const Wait& wait) {
        const Nanoseconds start = hostAt(wait.time.start);
        const auto around =
            std::ranges::lower_bound(takenOut_, wait.recorded.end, {}, &Interval::end);
        if (around != takenOut_.end() && around->start <= wait.recorded.start) {
            return start;
        }
        const Nanoseconds left = hostWork_.at(wait.time.end) - hostWork_.at(wait.time.start);
        Moment awaited = doneBy(wait.time.end);
        if (wait.copy) {
            awaited = {run_.pieces_[*wait.copy].time.end, ends_[*wait.copy]};
        }
        const Nanoseconds afterWork = wait.time.end - awaited.recorded;
        if (awaited.recorded > wait.time.start) {
            return std::max(start + std::min(left, wakeUpTime), awaited.onPaper + afterWork);
        }
        return std::max(start + left, awaited.onPaper + std::min(afterWork, wakeUpTime));
    }

    /// When the host gets to what it did at this time.
    Nanoseconds hostAt(Nanoseconds time) const {
        const auto next = std::ranges::upper_bound(resumptions_, time, {}, &Moment::recorded);
        if (next == resumptions_.begin()) {
            return hostWork_.at(time);
        }
        const Moment& last = *std::prev(next);
        return last.onPaper + hostWork_.at(time) - hostWork_.at(last.recorded);
    }

    /// The end of all work that had ended by then. It never goes back.
    Moment doneBy(Nanoseconds time) {
        for (; piecesDone_ < run_.byEnd_.size(); ++piecesDone_) {
            const std::size_t place = run_.byEnd_[piecesDone_];
            if (place >= ends_.size() || run_.pieces_[place].time.end > time) {
                break;
            }
            done_ = {run_.pieces_[place].time.end, std::max(done_.onPaper, ends_[place])};
        }
        return done_;
    }

    const PaperRun& run_;
    const PaperChange& change_;
    std::vector<Interval> takenOut_;
    ShortenedClock hostWork_;
    std::vector<Nanoseconds> ends_;   ///< On paper, of the pieces so far.
    std::vector<Moment> resumptions_; ///< The ends of the waits so far.
    Moment done_;
    std::size_t piecesDone_ = 0, waitsDone_ = 0;
};

Interval PaperRun::counted(Interval time) const {
    return {counted_.at(time.start), counted_.at(time.end)};
}

void PaperRun::addPiece(const Trace& trace, const Event& work) {
    Piece piece{.id = work.id, .time = counted(work.time())};
    if (const auto call = work.call()) {
        const Interval callTime = counted(call->time);
        piece.handedOver = std::min(callTime.end, piece.time.start);
        const bool holdsHost = trace.series[call->series].blocksHost() ||
                               trace.seriesOf(work).hasFlag(event_flags::pageable);
        if (work.kind == EventKind::Copy && holdsHost && work.start < call->time.end) {
            // Such a call has handed the copy over long before, if it waited for the stream.
            if (!pieces_.empty() && callTime.start < pieces_.back().time.end) {
                piece.handedOver = std::min(*piece.handedOver, callTime.start);
            }
            waits_.push_back({.time = callTime, .recorded = call->time, .copy = pieces_.size()});
        }
    }
    span_.end = std::max(span_.end, piece.time.end);
    pieces_.push_back(piece);
}

PaperRun::PaperRun(const Activity& activity) : counted_(activity.use.uncounted) {
    const Interval span = paperSpanOf(activity);
    span_ = counted(span);
    std::set<std::uint32_t> launchingThreads;
    std::vector<Interval> tracing;
    const Nanoseconds ofAStack = tracing_cost::ofAStack(hostTraceOf(activity.trace));
    for (const Event& work : activity.work().inOrder(span)) {
        addPiece(activity.trace, work);
        if (const auto call = work.call()) {
            launchingThreads.insert(activity.trace.series[call->series].track);
            Interval cost = tracing_cost::withinCall(call->time);
            cost.start -= ofAStack;
            if (tracing.empty() || tracing.back() != cost) { // the nodes of a graph share a call
                tracing.push_back(cost);
            }
        }
    }
    for (const Event& cost : tracingCostsOf(activity).inOrder(span)) {
        tracing.push_back(cost.time());
    }
    // A thread that launches nothing holds nothing up by waiting.
    const auto isWait = [&](const Series& call) {
        return call.blocksHost() && !call.copies() && launchingThreads.contains(call.track);
    };
    for (const Event& wait : activity.calls(isWait).inOrder(span)) {
        waits_.push_back({.time = counted(wait.time()), .recorded = wait.time()});
    }
    std::ranges::sort(waits_, {}, [](const Wait& wait) { return wait.time.end; });
    byEnd_.resize(pieces_.size());
    std::iota(byEnd_.begin(), byEnd_.end(), 0);
    std::ranges::stable_sort(byEnd_, {}, [this](std::size_t i) { return pieces_[i].time.end; });
    ourTime_ = activity.savingPauses();
    tracedEnd_ = Progress(*this, {}).end();
    ourTime_.insert(ourTime_.end(), tracing.begin(), tracing.end());
    ourTime_ = unionOf(std::move(ourTime_));
    undisturbedEnd_ = Progress(*this, {}).end();
}

Nanoseconds PaperRun::gainOf(const PaperChange& change) const {
    return undisturbedEnd_ - Progress(*this, change).end();
}

} // namespace wg
