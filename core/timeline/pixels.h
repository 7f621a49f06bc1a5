// Turns the lanes of tiles into what each pixel of the timeline shows. It knows nothing of Qt, and
// costs O(pixels) for a lane at any zoom.
#pragma once

#include "core/session/store/tile.h"

#include <span>

namespace wg {

/// The time that a row of pixels shows.
struct Viewport {
    double start = 0;
    double nanosecondsPerPixel = 1;
    int pixels = 1;

    double pixelOf(Nanoseconds time) const {
        return (static_cast<double>(time) - start) / nanosecondsPerPixel;
    }
    Interval time() const;
    /// The tiles of a band that cover it, from left to right: eight at most for 2,048 pixels.
    std::vector<TileKey> tilesOf(std::uint32_t band) const;
};

/// A tile, for that part of the view. A coarser one may stand in for one that is still being read,
/// and is then used only in part.
struct TilePart {
    const Tile* tile = nullptr;
    Interval time;
};

/// An event that is at least a pixel wide.
struct WideEvent {
    double left = 0, right = 0; ///< In pixels, and at most one outside the view.
    SeriesId series = 0;
};

/// One pixel's worth of events that are too short to draw alone.
struct BusyPixel {
    float busy = 0;             ///< The fraction of its time that they cover.
    SeriesId series = noSeries; ///< Of the first of them; none if the pixel is empty.
};

struct LanePicture {
    std::vector<WideEvent> events;
    std::vector<BusyPixel> pixels;
};

/// The parts are in order, and `lane` is among all of their band's.
LanePicture pictureOfLane(std::span<const TilePart> parts, std::size_t lane, const Viewport& view);

/// The least and the most that a counter was in one pixel.
struct Extremes {
    std::int64_t lowest = 0, highest = 0;
};

/// For each pixel; nothing where the counter has no value.
std::vector<std::optional<Extremes>> pictureOfCounter(std::span<const TilePart> parts,
                                                      std::size_t lane, const Viewport& view);

} // namespace wg
