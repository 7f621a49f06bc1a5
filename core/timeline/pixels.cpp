#include "core/timeline/pixels.h"

#include <cmath>

namespace wg {
namespace {

/// Calls `visit` with each bar or stretch of the lane that is in view, once.
template <class Item, class Visit>
void forEachInView(std::span<const TilePart> parts, std::size_t lane,
                   std::vector<Item> TileLane::* list, Interval view, const Visit& visit) {
    Nanoseconds covered = allTime.start; // where the part before has ended
    for (const TilePart& part : parts) {
        const auto& items = part.tile->lanes[lane].*list;
        const auto endOf = [](const Item& item) { return item.time.end; };
        const Nanoseconds from = std::max(view.start, part.time.start);
        const Nanoseconds to = std::min(view.end + 1, part.time.end);
        const bool followsAnother = covered == part.time.start;
        for (auto item = std::ranges::lower_bound(items, from, {}, endOf);
             item != items.end() && item->time.start < to; ++item) {
            const bool cameWithThePartBefore = followsAnother && item->time.start < covered;
            if (!cameWithThePartBefore) {
                visit(*item);
            }
        }
        covered = part.time.end;
    }
}

/// The pixels from `first` up to `end` that something from `left` to `right` touches. Something
/// with no width touches one.
struct PixelRange {
    int first, end;

    PixelRange(double left, double right, int pixels) {
        // A cast rounds down once the number is positive, for a fraction of what floor() costs.
        const auto roundDown = [&](double x) {
            return static_cast<int>(std::clamp<double>(x, -1, pixels) + 1) - 1;
        };
        const int firstPixel = roundDown(left), lastPixel = roundDown(right);
        const int endPixel = right > lastPixel ? lastPixel + 1 : lastPixel;
        first = std::max(firstPixel, 0);
        end = std::min(std::max(firstPixel + 1, endPixel), pixels);
    }
};

/// A merged bar does not say where in its time its events lie, so each pixel gets its share.
void spread(const Bar& bar, double left, double right, std::vector<BusyPixel>& pixels) {
    const double density = static_cast<double>(bar.busy) /
                           static_cast<double>(std::max<Nanoseconds>(1, bar.time.duration()));
    const PixelRange range(left, right, static_cast<int>(pixels.size()));
    for (int x = range.first; x < range.end; ++x) {
        const double width = std::min<double>(right, x + 1) - std::max<double>(left, x);
        pixels[x].busy += static_cast<float>(density * width);
        if (pixels[x].series == noSeries) {
            pixels[x].series = bar.series;
        }
    }
}

} // namespace

Interval Viewport::time() const {
    const auto inTime = [](double time) {
        return std::llround(std::clamp<double>(time, allTime.start, allTime.end));
    };
    return {inTime(std::floor(start)), inTime(std::ceil(start + pixels * nanosecondsPerPixel))};
}

std::vector<TileKey> Viewport::tilesOf(std::uint32_t band) const {
    const int level = TileKey::levelFor(nanosecondsPerPixel);
    const Interval shown = time();
    std::vector<TileKey> keys;
    for (TileKey key = TileKey::at(band, level, shown.start); key.time().start <= shown.end;
         ++key.place) {
        keys.push_back(key);
    }
    return keys;
}

LanePicture pictureOfLane(std::span<const TilePart> parts, std::size_t lane, const Viewport& view) {
    LanePicture picture{.pixels = std::vector<BusyPixel>(view.pixels)};
    forEachInView(parts, lane, &TileLane::bars, view.time(), [&](const Bar& bar) {
        const double left = view.pixelOf(bar.time.start), right = view.pixelOf(bar.time.end);
        if (bar.isMerged || right - left < 1) {
            spread(bar, left, right, picture.pixels);
        } else if (right > 0 && left < view.pixels) {
            picture.events.push_back(
                {std::max(left, -1.0), std::min(right, view.pixels + 1.0), bar.series});
        }
    });
    return picture;
}

std::vector<std::optional<Extremes>> pictureOfCounter(std::span<const TilePart> parts,
                                                      std::size_t lane, const Viewport& view) {
    std::vector<std::optional<Extremes>> pixels(view.pixels);
    const auto add = [&](const CounterStretch& stretch) {
        const PixelRange range(view.pixelOf(stretch.time.start), view.pixelOf(stretch.time.end),
                               view.pixels);
        for (int x = range.first; x < range.end; ++x) {
            const Extremes known = pixels[x].value_or(Extremes{stretch.lowest, stretch.highest});
            pixels[x] = Extremes{std::min(known.lowest, stretch.lowest),
                                 std::max(known.highest, stretch.highest)};
        }
    };
    forEachInView(parts, lane, &TileLane::stretches, view.time(), add);
    return pixels;
}

} // namespace wg
