#include "collector/timeline/context_memory.h"

#include <algorithm>

namespace wg::collector {

void ContextMemory::note(const Change& change) {
    const std::scoped_lock lock(mutex_);
    unsettled_.push_back(change);
}

std::vector<ContextMemory::Change> ContextMemory::settleBefore(Nanoseconds time) {
    const std::scoped_lock lock(mutex_);
    std::ranges::stable_sort(unsettled_, {}, &Change::time);
    const auto end = std::ranges::lower_bound(unsettled_, time, {}, &Change::time);
    std::vector<Change> real;
    for (auto change = unsettled_.begin(); change != end; ++change) {
        switch (change->kind) {
        case Change::Allocates: allocate(*change, real); break;
        case Change::Releases: release(*change, real); break;
        case Change::DestroysContext: destroyContext(*change, real); break;
        }
    }
    unsettled_.erase(unsettled_.begin(), end);
    return real;
}

void ContextMemory::allocate(const Change& change, std::vector<Change>& real) {
    const Block& block = change.block;
    const auto known = alive_.find(block.address);
    const bool isAnotherContexts = known != alive_.end() && known->second.context != block.context;
    if (isAnotherContexts) {
        uncounted_.emplace(block.context, block.address);
        return;
    }
    uncounted_.erase({block.context, block.address});
    alive_[block.address] = block;
    real.push_back(change);
}

void ContextMemory::release(const Change& change, std::vector<Change>& real) {
    const Block& block = change.block;
    const bool wasUncounted = uncounted_.erase({block.context, block.address}) > 0;
    if (!wasUncounted) {
        alive_.erase(block.address);
        real.push_back(change);
    }
}

void ContextMemory::destroyContext(const Change& change, std::vector<Change>& real) {
    for (auto entry = alive_.begin(); entry != alive_.end();) {
        const Block& block = entry->second;
        if (block.context != change.block.context) {
            ++entry;
            continue;
        }
        real.push_back({.kind = Change::Releases, .time = change.time, .block = block});
        uncounted_.emplace(block.context, block.address);
        entry = alive_.erase(entry);
    }
}

} // namespace wg::collector
