#include "core/timeline/lane.h"

#include "core/base/text.h"

#include <algorithm>
#include <cmath>

namespace wg {

void Lane::reserve(std::size_t events) {
    events_.reserve(events);
    blocks_.reserve(events / blockSize + 1);
}

void Lane::append(EventIndex index) {
    const Nanoseconds start = std::max(all_[index].start, end_);
    if (events_.size() % blockSize == 0) {
        blocks_.push_back({start, busy_});
    }
    events_.push_back(index);
    end_ = std::max(all_[index].end, start);
    busy_ += end_ - start;
}

std::size_t Lane::blockAt(Nanoseconds time, std::size_t first, std::size_t stride) const {
    for (; first + stride < blocks_.size() && blocks_[first + stride].start < time; stride *= 2) {
        first += stride;
    }
    std::size_t count = std::min(stride, blocks_.size() - first);
    for (; count > 1; count -= count / 2) {
        first += blocks_[first + count / 2].start < time ? count / 2 : 0;
    }
    return first;
}

Lane::Cursor Lane::cursorAt(std::size_t place, Nanoseconds reached, Nanoseconds busy) const {
    if (place >= events_.size()) {
        return {events_.size(), INT64_MAX, INT64_MAX, busy};
    }
    const Event& event = all_[events_[place]];
    return {place, std::max(event.start, reached), std::max(event.end, reached), busy};
}

Lane::Cursor Lane::startOf(std::size_t block) const {
    return blocks_.empty()
               ? cursorAt(0, 0, 0)
               : cursorAt(block * blockSize, blocks_[block].start, blocks_[block].busyBefore);
}

Lane::Cursor Lane::advance(Cursor at, Nanoseconds time) const {
    while (at.end < time) {
        at = next(at);
    }
    return at;
}

std::optional<std::size_t> Lane::nearest(Nanoseconds time, Nanoseconds tolerance) const {
    const Cursor after = advance(startOf(blockAt(time)), time);
    const Nanoseconds ahead =
        after.place < events_.size() ? std::max<Nanoseconds>(0, after.start - time) : INT64_MAX;
    const Nanoseconds behind =
        after.place > 0 ? time - all_[events_[after.place - 1]].end : INT64_MAX;
    if (events_.empty() || std::min(ahead, behind) > tolerance) {
        return std::nullopt;
    }
    return ahead <= behind ? after.place : after.place - 1;
}

std::vector<Lane::Span> Lane::spans(double from, double nanosecondsPerPixel, int pixels) const {
    if (events_.empty()) {
        return {};
    }
    // A long lane is not in the cache. Finding each pixel's block first lets its events be fetched
    // ahead.
    std::vector<std::pair<Nanoseconds, std::size_t>> edges;
    edges.reserve(pixels + 1);
    for (std::size_t block = 0, stride = 1; std::ssize(edges) <= pixels;) {
        const auto time = static_cast<Nanoseconds>(
            std::ceil(from + static_cast<double>(edges.size()) * nanosecondsPerPixel));
        const std::size_t found = blockAt(time, block, stride);
        stride = edges.empty() ? 1 : found - block + 1;
        block = edges.emplace_back(time, found).second;
        __builtin_prefetch(&events_[block * blockSize]);
    }
    const auto seek = [&](const Cursor& at, int pixel) {
        const auto [time, block] = edges[pixel];
        if (block * blockSize <= at.place) {
            return advance(at, time);
        }
        const auto [laterTime, later] = edges[std::min(pixel + 8, pixels)];
        // As far into that block as its events would reach if they were evenly spaced, and one
        // more.
        const Nanoseconds first = blocks_[later].start,
                          last = later + 1 < blocks_.size() ? blocks_[later + 1].start : end_;
        const auto needed =
            2 + static_cast<std::size_t>(
                    blockSize * std::clamp(ratio(laterTime - first, last - first), 0.0, 1.0));
        for (std::size_t place = later * blockSize;
             place < std::min(later * blockSize + std::min(needed, blockSize), events_.size());
             ++place) {
            __builtin_prefetch(&all_[events_[place]]);
        }
        return advance(startOf(block), time);
    };
    const auto pixelOf = [&, scale = 1 / nanosecondsPerPixel](Nanoseconds time) {
        return (static_cast<double>(time) - from) * scale;
    };

    std::vector<Span> spans;
    spans.reserve(std::min<std::size_t>(pixels, events_.size()));
    int pixel = 0;
    Cursor at = seek(startOf(0), 0);
    for (Nanoseconds busyAtPixel = at.busyAt(edges[0].first); at.start < edges[pixels].first;) {
        const double left = pixelOf(at.start), right = pixelOf(at.end);
        const EventIndex event = events_[at.place];
        if (right - left >= 1) {
            spans.push_back({std::max(left, -1.0), std::min(right, pixels + 1.0), 1, event,
                             all_[event].series});
            at = next(at);
            continue;
        }
        if (edges[pixel + 1].first <= at.start) {
            while (edges[pixel + 1].first <= at.start) {
                ++pixel;
            }
            busyAtPixel = at.busyBefore;
        }
        const Cursor after = seek(at, pixel + 1);
        const Nanoseconds busy = after.busyAt(edges[pixel + 1].first) - busyAtPixel;
        spans.push_back({pixel + 0.0, pixel + 1.0,
                         std::min(1.0, static_cast<double>(busy) / nanosecondsPerPixel), event,
                         all_[event].series});
        if (++pixel == pixels) {
            break;
        }
        busyAtPixel += busy;
        at = after;
    }
    return spans;
}

} // namespace wg
