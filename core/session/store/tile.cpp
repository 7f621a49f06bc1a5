#include "core/session/store/tile.h"

#include "core/session/store/packing.h"

#include <array>
#include <cmath>

namespace wg {
namespace {

constexpr const char* unsound = "a summary of its timeline is not sound";

/// The columns of a stored tile. `counts` has two numbers for each lane: its bars and its
/// stretches. Each of those has a gap since the one before, and a length.
template <class Column>
struct TileColumns {
    static constexpr std::size_t count = 7;
    std::array<Column, count> all;
    Column &counts = all[0], &gap = all[1], &length = all[2];
    Column &busy = all[3], &series = all[4];    // of bars
    Column &lowest = all[5], &highest = all[6]; // of stretches
};

/// In the `busy` column: one event, which covers all of its bar.
constexpr std::int64_t singleEvent = -1;

/// The logarithm of the unit in which a tile's times are stored.
int unitShiftOf(const TileKey& key) {
    constexpr int unitsInACellBits = 4;
    return std::max(0, key.cellShift() - unitsInACellBits);
}

/// Whether `next` joins `last`: it starts in the same cell, and is shorter than one.
bool shareACell(Interval last, Interval next, int cellShift) {
    return next.start >> cellShift == last.start >> cellShift && next.duration() >> cellShift == 0;
}

/// Writes the times of one lane's bars or stretches.
class TimeWriter {
public:
    TimeWriter(TileColumns<ColumnWriter>& columns, const TileKey& key)
        : columns_(columns), shift_(unitShiftOf(key)), reached_(key.time().start >> shift_) {}

    void put(Interval time) {
        columns_.gap.put((time.start >> shift_) - reached_);
        reached_ = time.end >> shift_;
        columns_.length.put(reached_ - (time.start >> shift_));
    }

private:
    TileColumns<ColumnWriter>& columns_;
    int shift_;
    std::int64_t reached_;
};

class TimeReader {
public:
    TimeReader(TileColumns<ColumnReader>& columns, const TileKey& key)
        : columns_(columns), shift_(unitShiftOf(key)), reached_(key.time().start >> shift_) {}

    Interval take() {
        const std::int64_t start = wrappingSum(reached_, columns_.gap.take());
        const std::int64_t end = wrappingSum(start, columns_.length.take());
        sql::expect(start >= earliest_ && start <= end && end <= allTime.end >> shift_, unsound);
        reached_ = end;
        earliest_ = end;
        return {start << shift_, end << shift_};
    }

private:
    TileColumns<ColumnReader>& columns_;
    int shift_;
    std::int64_t reached_;
    std::int64_t earliest_ = allTime.start >> shift_;
};

} // namespace

int TileKey::levelFor(double nanosecondsPerPixel) {
    return std::min(std::ilogb(std::max(1.0, nanosecondsPerPixel)) / zoomBits, topLevel);
}

void Tile::add(std::size_t lane, Bar bar) {
    auto& bars = lanes[lane].bars;
    if (bars.empty()) {
        bars.push_back(bar);
        return;
    }
    Bar& last = bars.back();
    if (bar.time.start < last.time.end) {
        if (bar.time.end <= last.time.end) {
            return;
        }
        bar.time.start = last.time.end;
        bar.busy = std::min(bar.busy, bar.time.duration());
    }
    if (!shareACell(last.time, bar.time, key.cellShift())) {
        bars.push_back(bar);
        return;
    }
    last.time.end = bar.time.end;
    last.busy += bar.busy;
    last.isMerged = true;
}

void Tile::add(std::size_t lane, const CounterStretch& stretch) {
    auto& stretches = lanes[lane].stretches;
    if (stretches.empty()) {
        stretches.push_back(stretch);
        return;
    }
    CounterStretch& last = stretches.back();
    const Interval time{std::max(stretch.time.start, last.time.end),
                        std::max(stretch.time.end, last.time.end)};
    if (!shareACell(last.time, time, key.cellShift())) {
        stretches.push_back({time, stretch.lowest, stretch.highest});
        return;
    }
    last.time.end = time.end;
    last.lowest = std::min(last.lowest, stretch.lowest);
    last.highest = std::max(last.highest, stretch.highest);
}

void Tile::addChild(const Tile& child) {
    // What reaches into a child from before it has come with an earlier one, if there is one.
    const Nanoseconds childStart = child.key.time().start;
    const bool isFirst = childStart == key.time().start;
    for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
        for (const Bar& bar : child.lanes[lane].bars) {
            if (isFirst || bar.time.start >= childStart) {
                add(lane, bar);
            }
        }
        for (const CounterStretch& stretch : child.lanes[lane].stretches) {
            if (isFirst || stretch.time.start >= childStart) {
                add(lane, stretch);
            }
        }
    }
}

std::size_t Tile::bytes() const {
    std::size_t sum = lanes.size() * sizeof(TileLane);
    for (const auto& lane : lanes) {
        sum +=
            lane.bars.capacity() * sizeof(Bar) + lane.stretches.capacity() * sizeof(CounterStretch);
    }
    return sum;
}

std::string packTile(const Tile& tile) {
    TileColumns<ColumnWriter> columns;
    const int shift = unitShiftOf(tile.key);
    const Nanoseconds halfAUnit = Nanoseconds{1} << shift >> 1;
    for (const auto& lane : tile.lanes) {
        columns.counts.put(std::ssize(lane.bars));
        TimeWriter barTimes(columns, tile.key);
        for (const Bar& bar : lane.bars) {
            barTimes.put(bar.time);
            columns.busy.put(bar.isMerged ? (bar.busy + halfAUnit) >> shift : singleEvent);
            columns.series.putChange(bar.series);
        }
        columns.counts.put(std::ssize(lane.stretches));
        TimeWriter stretchTimes(columns, tile.key);
        for (const CounterStretch& stretch : lane.stretches) {
            stretchTimes.put(stretch.time);
            columns.lowest.putChange(stretch.lowest);
            columns.highest.putChange(stretch.highest);
        }
    }
    return packColumns(columns.all);
}

Tile unpackTile(std::string_view blob, const TileKey& key, std::size_t lanes,
                std::size_t seriesCount) {
    TileColumns<ColumnReader> columns;
    const UnpackedColumns unpacked(blob, columns.count);
    for (std::size_t column = 0; column < columns.count; ++column) {
        columns.all[column] = unpacked.column(column);
    }
    const int shift = unitShiftOf(key);

    Tile tile{key, std::vector<TileLane>(lanes)};
    for (auto& lane : tile.lanes) {
        TimeReader barTimes(columns, key);
        for (auto left = columns.counts.take(); left > 0; --left) {
            const Interval time = barTimes.take();
            const std::int64_t units = time.duration() >> shift;
            const std::int64_t busy = columns.busy.take();
            const bool isMerged = busy != singleEvent;
            const auto series = static_cast<SeriesId>(columns.series.takeChange());
            sql::expect(series < seriesCount && busy >= singleEvent, unsound);
            const std::int64_t busyUnits = isMerged ? std::min(busy, units) : units;
            lane.bars.push_back({time, busyUnits << shift, series, isMerged});
        }
        lane.bars.shrink_to_fit();
        TimeReader stretchTimes(columns, key);
        for (auto left = columns.counts.take(); left > 0; --left) {
            const CounterStretch stretch{.time = stretchTimes.take(),
                                         .lowest = columns.lowest.takeChange(),
                                         .highest = columns.highest.takeChange()};
            sql::expect(stretch.lowest <= stretch.highest, unsound);
            lane.stretches.push_back(stretch);
        }
    }
    return tile;
}

} // namespace wg
