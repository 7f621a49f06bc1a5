// Gives the timeline its tiles (store/tile.h). Each takes milliseconds at most, however long the
// session is: it is either stored, or has few enough events to be made from them.
#pragma once

#include "core/session/event_set.h"
#include "core/session/store/tile.h"

namespace wg {

/// Any thread may ask. The trace must stay where it is.
class TileReader {
public:
    explicit TileReader(const Trace& trace);

    Tile read(const TileKey& key, const std::stop_token& stop = {}) const;

    /// For the writer: stores each tile that has too many events to be made on demand. Every event
    /// is read once.
    void storeCrowdedTiles() const;

private:
    struct Band {
        EventSet events;
        std::size_t lanes = 0;
    };

    bool isCrowded(const TileKey& key) const;
    Tile makeFromEvents(const TileKey& key, const std::stop_token& stop) const;
    bool isEvenlyFilled(const TileKey& key) const;
    /// The work is shared out among threads only once on the way down.
    enum class Threads { One, Several };
    Tile makeAndStore(const TileKey& key, Threads threads) const;

    const Trace& trace_;
    std::map<std::uint32_t, Band> bands_;
};

} // namespace wg
