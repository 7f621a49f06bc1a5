// A cache of a fixed size in bytes, which forgets what was used longest ago. For one thread at a
// time.
#pragma once

#include <list>
#include <map>
#include <memory>

namespace wg {

template <class Key, class Value>
class RecentCache {
public:
    /// Whoever holds one keeps the value alive after the cache has let go of it.
    using Pointer = std::shared_ptr<const Value>;

    explicit RecentCache(std::size_t capacity) : capacity_(capacity) {}

    // Its map points into its list, so it can be moved but not copied.
    RecentCache(RecentCache&&) = default;
    RecentCache& operator=(RecentCache&&) = default;

    /// Null if it is not there.
    Pointer find(const Key& key) {
        const auto found = byKey_.find(key);
        if (found == byKey_.end()) {
            return nullptr;
        }
        byUse_.splice(byUse_.begin(), byUse_, found->second);
        return found->second->value;
    }

    /// The newest entry stays even if it is larger than the cache.
    void insert(const Key& key, Pointer value, std::size_t bytes) {
        if (find(key)) {
            return;
        }
        byUse_.push_front({key, std::move(value), bytes + bytesOfAnEntry});
        byKey_[key] = byUse_.begin();
        used_ += byUse_.front().bytes;
        while (used_ > capacity_ && byUse_.size() > 1) {
            used_ -= byUse_.back().bytes;
            byKey_.erase(byUse_.back().key);
            byUse_.pop_back();
        }
    }

private:
    /// About what the nodes of the list and the map take, so that empty values count too.
    static constexpr std::size_t bytesOfAnEntry = 256;

    struct Entry {
        Key key;
        Pointer value;
        std::size_t bytes;
    };

    std::size_t capacity_, used_ = 0;
    std::list<Entry> byUse_; ///< The most recent first.
    std::map<Key, typename std::list<Entry>::iterator> byKey_;
};

} // namespace wg
