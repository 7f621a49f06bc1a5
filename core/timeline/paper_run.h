// Runs a recorded stretch of a program again on paper, with a change, to see when it would end.
//
// The host is one thread, which keeps its recorded pace between its waits. A piece of GPU work
// starts once the host has asked for it, and once all work has ended that had ended before it in
// the recording. So the paper run never overlaps what the real one did not, whatever the streams
// were. Without a change, it gives the recorded time exactly. Gains are those of the program as it
// would run alone, so the tracing's cost (tracing_time.h) is taken out before any change.
#pragma once

#include "core/timeline/activity.h"

#include <unordered_map>

namespace wg {

struct PaperChange {
    /// The host does not spend this time. A wait that lies wholly inside does not wait.
    std::vector<Interval> hostTimeOut;
    /// What is left of these pieces of work, as a share of their durations.
    std::unordered_map<EventId, double> shortened;

    /// Where both shorten a piece, the shorter counts.
    void include(const PaperChange& other);
};

/// Takes the time of some intervals out of a clock, in O(log intervals) for a reading.
class ShortenedClock {
public:
    explicit ShortenedClock(std::vector<Interval> out);
    Nanoseconds at(Nanoseconds time) const;

private:
    std::vector<Interval> out_;
    std::vector<Nanoseconds> outBefore_{0}; ///< Each of them.
};

/// It holds the activity's paperSpanOf() in memory. Each run takes O(events × log events).
class PaperRun {
public:
    explicit PaperRun(const Activity& activity);

    /// How much sooner that span would end.
    Nanoseconds gainOf(const PaperChange& change) const;
    /// Of that span on paper, without a change. It is the counted time, unless launches were saved.
    Nanoseconds duration() const { return tracedEnd_ - span_.start; }
    /// How much of that is due to the tracing.
    Nanoseconds tracingDelay() const { return tracedEnd_ - undisturbedEnd_; }

private:
    class Progress;

    // Their times are without what is not counted.
    struct Piece {
        EventId id = 0;
        Interval time;
        std::optional<Nanoseconds> handedOver; ///< By the host, if its call was recorded.
    };
    struct Wait {
        Interval time;
        Interval recorded; ///< With all time.
        /// For a call that holds the host while it copies. Others wait for all that has ended.
        std::optional<std::size_t> copy;
    };

    Interval counted(Interval time) const;
    void addPiece(const Trace& trace, const Event& work);

    ShortenedClock counted_;
    Interval span_;
    /// The host's time that went on saving launches and on tracing. No run on paper has it.
    std::vector<Interval> ourTime_;
    Nanoseconds tracedEnd_ = 0, undisturbedEnd_ = 0;
    std::vector<Piece> pieces_;      ///< By start.
    std::vector<std::size_t> byEnd_; ///< Places in `pieces_`.
    std::vector<Wait> waits_;        ///< By end.
};

} // namespace wg
