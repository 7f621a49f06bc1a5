// The timeline is drawn from tiles, as a map is. A tile is the picture of one band of rows over a
// stretch of time, at one zoom level: its width is cut into cells, and the events that are shorter
// than a cell are merged into one bar for each cell. So a tile's size does not depend on how many
// events it shows.
//
// Tiles with many events are stored in the session. The others are made from their events when
// they are wanted (tile_reader.h).
#pragma once

#include "core/session/event.h"

#include <compare>
#include <string>
#include <vector>

namespace wg {

struct TileKey {
    static constexpr int cellBits = 10; ///< A tile has 1,024 cells.
    static constexpr int zoomBits = 2;  ///< Those of the next level are four times as long.
    static constexpr int children = 1 << zoomBits;
    /// Two tiles of this level, one on each side of time 0, hold all time.
    static constexpr int topLevel = 24;

    std::uint32_t band = 0;
    int level = 0;          ///< At level 0 a cell is a nanosecond.
    std::int64_t place = 0; ///< Counted in tiles from time 0.

    static TileKey at(std::uint32_t band, int level, Nanoseconds time) {
        return {band, level, time >> (zoomBits * level + cellBits)};
    }
    /// The coarsest level whose cells are no longer than a pixel.
    static int levelFor(double nanosecondsPerPixel);

    /// The logarithm of a cell's length.
    int cellShift() const { return zoomBits * level; }
    /// Its end belongs to the next tile.
    Interval time() const {
        const Nanoseconds width = Nanoseconds{1} << (cellShift() + cellBits);
        return {place * width, (place + 1) * width};
    }
    TileKey parent() const { return {band, level + 1, place >> zoomBits}; }
    TileKey child(int which) const { return {band, level - 1, place * children + which}; }

    auto operator<=>(const TileKey&) const = default;
};

/// One event, or the short events that start in one cell. The bars of a lane do not overlap.
struct Bar {
    Interval time;
    Nanoseconds busy = 0; ///< How much of that time its events cover.
    SeriesId series = 0;  ///< Of the first.
    bool isMerged = false;
};

/// A counter's extremes over a time.
struct CounterStretch {
    Interval time;
    std::int64_t lowest = 0, highest = 0;
};

/// One lane of a tile has bars or, if it is a counter's, stretches. Both are in order. The first
/// may have started before the tile, and is then in the tile before it too.
struct TileLane {
    std::vector<Bar> bars;
    std::vector<CounterStretch> stretches;
};

struct Tile {
    TileKey key;
    std::vector<TileLane> lanes; ///< All of its band's: see EventRow::firstLane.

    // Each lane must get them in order. A bar that starts before the last one has ended counts from
    // that end on.
    void add(std::size_t lane, Bar bar);
    void add(std::size_t lane, const CounterStretch& stretch);
    /// Takes in the next of the four tiles that it covers.
    void addChild(const Tile& child);

    std::size_t bytes() const;
};

/// Times are rounded to a sixteenth of a cell, which no pixel can show.
std::string packTile(const Tile& tile);
/// Throws a sql::Failure unless it is sound.
Tile unpackTile(std::string_view blob, const TileKey& key, std::size_t lanes,
                std::size_t seriesCount);

} // namespace wg
