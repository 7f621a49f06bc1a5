#pragma once

#include "core/session/trace.h"

#include <optional>

namespace wg {

/// Events in time order, with the running sum of their durations at every eighth. The busy time of
/// an interval costs two searches, so painting costs O(pixels × log events) at any zoom, for six
/// bytes an event. An event that starts before the last one has ended counts from that end on.
class Lane {
public:
    /// `all` must stay where it is.
    explicit Lane(const Event* all) : all_(all) {}

    void reserve(std::size_t events);
    void append(EventIndex index);

    Nanoseconds end() const { return end_; }
    std::span<const EventIndex> events() const { return events_; }

    /// The place in events() of the event nearest to `time`, if it is within `tolerance`.
    std::optional<std::size_t> nearest(Nanoseconds time, Nanoseconds tolerance) const;

    /// One event, or one pixel's worth of events too short to draw alone.
    struct Span {
        double left, right; ///< In pixels.
        double busy;        ///< The fraction of that width which events cover.
        EventIndex event;   ///< The event, or the first of them.
        std::uint32_t series;
    };
    std::vector<Span> spans(double from, double nanosecondsPerPixel, int pixels) const;

private:
    static constexpr std::size_t blockSize = 8;

    struct Block {
        Nanoseconds start, busyBefore;
    };
    /// On an event, or past the last.
    struct Cursor {
        std::size_t place;
        Nanoseconds start, end, busyBefore;
        Nanoseconds busyAt(Nanoseconds time) const {
            return busyBefore + (time > start ? time - start : 0);
        }
    };

    /// The last block that starts before `time`, searching outwards from `first`.
    std::size_t blockAt(Nanoseconds time, std::size_t first = 0, std::size_t stride = 1) const;
    Cursor cursorAt(std::size_t place, Nanoseconds reached, Nanoseconds busy) const;
    Cursor next(const Cursor& at) const {
        return cursorAt(at.place + 1, at.end, at.busyBefore + (at.end - at.start));
    }
    Cursor startOf(std::size_t block) const;
    /// The first event from `at` on that has not ended before `time`.
    Cursor advance(Cursor at, Nanoseconds time) const;

    const Event* all_;
    std::vector<EventIndex> events_;
    std::vector<Block> blocks_;
    Nanoseconds end_ = INT64_MIN, busy_ = 0;
};

} // namespace wg
