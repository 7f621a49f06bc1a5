#include "core/session/tile_reader.h"

#include "core/base/parallel.h"
#include "core/session/store/event_store.h"

#include <array>

namespace wg {
namespace {

// A tile is stored once it has more events than both of these. The first bounds the time to make
// one that is not. The second keeps the stored ones to about a byte for each event, as a lane may
// have a bar in every cell.
constexpr double mostEventsOnDemand = 16'384;
constexpr double mostEventsOnDemandForALane = 1'536;

} // namespace

TileReader::TileReader(const Trace& trace) : trace_(trace) {
    std::map<std::uint32_t, std::vector<SeriesId>> series;
    std::map<std::uint32_t, std::size_t> lanes;
    for (const EventRow& row : trace.rows) {
        auto& ofBand = series[row.band];
        if (!row.isNamed()) {
            ofBand.insert(ofBand.end(), row.series.begin(), row.series.end());
        }
        lanes[row.band] += row.lanes;
    }
    for (const auto& [band, ofBand] : series) {
        bands_.emplace(band, Band{EventSet(trace, ofBand), lanes[band]});
    }
}

Tile TileReader::read(const TileKey& key, const std::stop_token& stop) const {
    throwIfCancelled(stop);
    if (trace_.store) {
        if (auto stored = trace_.store->storedTile(key, bands_.at(key.band).lanes)) {
            return std::move(*stored);
        }
    }
    return makeFromEvents(key, stop);
}

Tile TileReader::makeFromEvents(const TileKey& key, const std::stop_token& stop) const {
    const Band& band = bands_.at(key.band);
    Tile tile{key, std::vector<TileLane>(band.lanes)};
    const Interval time{key.time().start, key.time().end - 1};
    for (const Event& event : band.events.cancelledBy(stop).inOrder(time)) {
        const Series& series = trace_.seriesOf(event);
        for (const RowId id : {series.row, series.namedRow}) {
            if (id == noRow || trace_.rows[id].band != key.band) {
                continue;
            }
            const EventRow& row = trace_.rows[id];
            const std::size_t lane = row.firstLane + row.laneOf(event);
            if (row.kind == EventRow::Counter) {
                tile.add(lane, CounterStretch{event.time(), event.level(), event.level()});
            } else {
                tile.add(lane, Bar{event.time(), event.duration(), event.series});
            }
        }
    }
    return tile;
}

bool TileReader::isCrowded(const TileKey& key) const {
    const Band& band = bands_.at(key.band);
    const double limit =
        std::max(mostEventsOnDemand, mostEventsOnDemandForALane * static_cast<double>(band.lanes));
    return band.events.estimateStarts(key.time()) > limit;
}

/// Whether no child has much more than half of its events.
bool TileReader::isEvenlyFilled(const TileKey& key) const {
    constexpr double largestShare = 0.6;
    const EventSet& events = bands_.at(key.band).events;
    double most = 0;
    for (int which = 0; which < TileKey::children; ++which) {
        most = std::max(most, events.estimateStarts(key.child(which).time()));
    }
    return most <= largestShare * events.estimateStarts(key.time());
}

Tile TileReader::makeAndStore(const TileKey& key, Threads threads) const {
    if (!isCrowded(key)) {
        return makeFromEvents(key, {});
    }
    if (key.level == 0) {
        Tile tile = makeFromEvents(key, {});
        trace_.store->storeTile(tile);
        return tile;
    }
    std::array<Tile, TileKey::children> children;
    if (threads == Threads::Several && isEvenlyFilled(key)) {
        forEachInParallel(children.size(), [&](std::size_t which) {
            children[which] = makeAndStore(key.child(which), Threads::One);
        });
    } else {
        for (int which = 0; which < TileKey::children; ++which) {
            children[which] = makeAndStore(key.child(which), threads);
        }
    }
    Tile tile{key, std::vector<TileLane>(bands_.at(key.band).lanes)};
    for (const Tile& child : children) {
        tile.addChild(child);
    }
    trace_.store->storeTile(tile);
    return tile;
}

void TileReader::storeCrowdedTiles() const {
    for (const auto& [band, contents] : bands_) {
        for (const Nanoseconds side : {-1, 0}) {
            const TileKey top = TileKey::at(band, TileKey::topLevel, side);
            if (isCrowded(top)) {
                makeAndStore(top, Threads::Several);
            }
        }
    }
}

} // namespace wg
