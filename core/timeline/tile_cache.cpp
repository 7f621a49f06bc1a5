#include "core/timeline/tile_cache.h"

namespace wg {

void TileCache::add(TilePointer tile) {
    const TileKey key = tile->key;
    if (const auto held = held_.find(key); held != held_.end()) {
        held->second = tile;
    }
    const std::size_t bytes = tile->bytes();
    recent_.insert(key, std::move(tile), bytes);
}

TilePointer TileCache::find(const TileKey& key) {
    if (TilePointer recent = recent_.find(key)) {
        return recent;
    }
    const auto held = held_.find(key);
    return held == held_.end() ? nullptr : held->second;
}

std::vector<TileKey> TileCache::hold(const std::vector<TileKey>& keys) {
    std::map<TileKey, TilePointer> held;
    std::vector<TileKey> missing;
    for (const TileKey& key : keys) {
        held[key] = find(key);
        if (!held[key]) {
            missing.push_back(key);
        }
    }
    held_ = std::move(held);
    return missing;
}

std::vector<TilePart> TileCache::partsFor(const std::vector<TileKey>& keys) {
    std::vector<TilePart> parts;
    for (const TileKey& key : keys) {
        if (const TilePointer tile = find(key)) {
            parts.push_back({tile.get(), key.time()});
        } else {
            addStandIns(key, parts);
        }
    }
    return parts;
}

/// After zooming in, there is a coarser tile. After zooming out, there may be some finer ones.
void TileCache::addStandIns(const TileKey& key, std::vector<TilePart>& parts) {
    for (TileKey coarser = key; coarser.level < TileKey::topLevel;) {
        coarser = coarser.parent();
        if (const TilePointer tile = find(coarser)) {
            parts.push_back({tile.get(), key.time()});
            return;
        }
    }
    for (int which = 0; key.level > 0 && which < TileKey::children; ++which) {
        if (const TilePointer tile = find(key.child(which))) {
            parts.push_back({tile.get(), tile->key.time()});
        }
    }
}

} // namespace wg
