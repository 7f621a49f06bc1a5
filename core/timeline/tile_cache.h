// The tiles that a view has at hand. Painting takes what is here and never waits: what is missing
// is read in the background, and meanwhile a tile of another zoom level stands in for it.
#pragma once

#include "core/base/recent_cache.h"
#include "core/timeline/pixels.h"

namespace wg {

using TilePointer = std::shared_ptr<const Tile>;

/// For one thread.
class TileCache {
public:
    TileCache() = default;
    /// A copy starts with the tiles that are held.
    TileCache(const TileCache& other) : held_(other.held_) {}

    void add(TilePointer tile);

    /// Keeps these tiles, once they are added, until the next call. So a view that is larger than
    /// the cache still gets complete. Returns those that are missing.
    std::vector<TileKey> hold(const std::vector<TileKey>& keys);

    /// The best that there is for each of the keys, which are in order. The parts last until the
    /// next add() or hold().
    std::vector<TilePart> partsFor(const std::vector<TileKey>& keys);

private:
    /// A few screens full, so that going back to where one was is immediate.
    static constexpr std::size_t capacity = 48 << 20;

    TilePointer find(const TileKey& key);
    void addStandIns(const TileKey& key, std::vector<TilePart>& parts);

    RecentCache<TileKey, Tile> recent_{capacity};
    std::map<TileKey, TilePointer> held_; ///< Null for one that is missing.
};

} // namespace wg
