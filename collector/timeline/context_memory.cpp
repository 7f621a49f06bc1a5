#include "collector/timeline/context_memory.h"

#include <algorithm>

namespace wg::collector {

void ContextMemory::note(const Change& change) {
    const std::scoped_lock lock(mutex_);
    unsettled_.push_back(change);
}

std::vector<ContextMemory::Release> ContextMemory::settleBefore(Nanoseconds time) {
    const std::scoped_lock lock(mutex_);
    std::ranges::stable_sort(unsettled_, {}, &Change::time);
    const auto end = std::ranges::lower_bound(unsettled_, time, {}, &Change::time);
    std::vector<Release> releases;
    for (auto change = unsettled_.begin(); change != end; ++change) {
        replay(*change, releases);
    }
    unsettled_.erase(unsettled_.begin(), end);
    return releases;
}

void ContextMemory::replay(const Change& change, std::vector<Release>& releases) {
    if (change.kind == Change::Allocates) {
        alive_[change.block.address] = change.block;
        return;
    }
    if (change.kind == Change::Releases) {
        alive_.erase(change.block.address);
        return;
    }
    for (auto entry = alive_.begin(); entry != alive_.end();) {
        if (entry->second.context == change.block.context) {
            releases.push_back({change.time, entry->second});
            entry = alive_.erase(entry);
        } else {
            ++entry;
        }
    }
}

} // namespace wg::collector
