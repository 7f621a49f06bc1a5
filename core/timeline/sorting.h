#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

namespace wg {

/// Of two sorted runs, it touches only the part where they overlap.
template <class Iterator, class Less>
void mergeNeighbours(Iterator first, Iterator middle, Iterator last, const Less& less) {
    if (less(middle[0], middle[-1])) {
        std::inplace_merge(std::upper_bound(first, middle, middle[0], less), middle,
                           std::lower_bound(middle, last, middle[-1], less), less);
    }
}

/// A stable sort of items that are in order between each two neighbours of `edges`.
template <class Item, class Key>
void mergeRuns(Item* items, std::span<const std::uint32_t> edges, const Key& key) {
    if (edges.size() < 3) {
        return;
    }
    const std::size_t half = edges.size() / 2;
    mergeRuns(items, edges.first(half + 1), key);
    mergeRuns(items, edges.subspan(half), key);
    mergeNeighbours(items + edges.front(), items + edges[half], items + edges.back(),
                    [&](const Item& a, const Item& b) { return key(a) < key(b); });
}

/// A stable sort that is linear for what is nearly in order, as recorded events are.
template <class Item, class Key>
void sortNearlySorted(std::span<Item> items, const Key& key) {
    constexpr std::size_t shortRun = 16;
    const auto first = items.begin(), middle = first + items.size() / 2, last = items.end();
    const auto less = [&](const Item& a, const Item& b) { return key(a) < key(b); };
    if (items.size() <= shortRun) {
        for (auto next = std::is_sorted_until(first, last, less); next != last; ++next) {
            for (auto at = next; at != first && less(at[0], at[-1]); --at) {
                std::iter_swap(at, at - 1);
            }
        }
        return;
    }
    sortNearlySorted(std::span(first, middle), key);
    sortNearlySorted(std::span(middle, last), key);
    mergeNeighbours(first, middle, last, less);
}

} // namespace wg
