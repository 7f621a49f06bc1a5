#include "core/analysis/comparison.h"

#include <algorithm>
#include <set>

namespace wg {
namespace {

using Texts = std::vector<std::string>;

void matchInOrder(const Texts& before, const Texts& after, std::vector<int>& match) {
    constexpr std::size_t largestTable = 50'000'000;
    if (before.size() * after.size() > largestTable) {
        return;
    }
    std::vector common(before.size() + 1, std::vector<std::uint16_t>(after.size() + 1));
    for (auto i = before.size(); i-- > 0;) {
        for (auto j = after.size(); j-- > 0;) {
            common[i][j] = before[i] == after[j] ? common[i + 1][j + 1] + 1
                                                 : std::max(common[i + 1][j], common[i][j + 1]);
        }
    }
    for (std::size_t i = 0, j = 0; i < before.size() && j < after.size();) {
        if (before[i] == after[j]) {
            match[j++] = static_cast<int>(i++);
        } else if (common[i + 1][j] >= common[i][j + 1]) {
            ++i;
        } else {
            ++j;
        }
    }
}

/// The share of pairs of neighbouring characters that two texts have in common.
double resemblance(std::string_view a, std::string_view b) {
    std::multiset<std::string_view> pairs;
    for (std::size_t i = 1; i < a.size(); ++i) {
        pairs.insert(a.substr(i - 1, 2));
    }
    double shared = 0;
    for (std::size_t i = 1; i < b.size(); ++i) {
        shared += pairs.extract(b.substr(i - 1, 2)).empty() ? 0 : 1;
    }
    return 2 * shared / static_cast<double>(std::max<std::size_t>(1, a.size() + b.size()));
}

} // namespace

std::vector<int> matchLines(const Texts& before, const Texts& after) {
    std::vector<int> match(after.size(), -1);
    matchInOrder(before, after, match);
    const std::vector<int> anchors = match;
    std::set<int> free;
    for (int i = 0; i < std::ssize(before); ++i) {
        free.insert(i);
    }
    for (const int taken : match) {
        free.erase(taken);
    }

    for (std::size_t j = 0; j < after.size(); ++j) {
        if (const auto moved = std::ranges::find_if(
                free, [&](int i) { return match[j] < 0 && before[i] == after[j]; });
            moved != free.end()) {
            match[j] = free.extract(moved).value();
        }
    }

    for (int previous = -1, j = 0; j < std::ssize(after); ++j) {
        previous = std::max(previous, anchors[j]);
        if (match[j] >= 0) {
            continue;
        }
        const auto next = std::find_if(anchors.begin() + j, anchors.end(),
                                       [](int anchor) { return anchor >= 0; });
        const auto end = next == anchors.end() ? free.end() : free.lower_bound(*next);
        const auto best = std::ranges::max_element(free.upper_bound(previous), end, {}, [&](int i) {
            return resemblance(before[i], after[j]);
        });
        if (best != end && resemblance(before[*best], after[j]) >= 0.4) {
            match[j] = free.extract(best).value();
        }
    }
    return match;
}

} // namespace wg
