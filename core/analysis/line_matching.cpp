#include "core/analysis/line_matching.h"

#include <algorithm>
#include <cstdint>
#include <set>
#include <string_view>

namespace wg {
namespace {

using Texts = std::vector<std::string>;

/// Past this many cells (100 MB) lines are not matched in order, but still as moved ones.
constexpr std::size_t largestTable = 50'000'000;

/// An edit of an index or an operand keeps far more; unrelated statements share less.
constexpr double leastResemblance = 0.4;

/// The share of pairs of neighbouring characters that two texts have in common.
double resemblance(std::string_view a, std::string_view b) {
    std::multiset<std::string_view> pairs;
    for (std::size_t i = 1; i < a.size(); ++i) {
        pairs.insert(a.substr(i - 1, 2));
    }
    double shared = 0;
    for (std::size_t i = 1; i < b.size(); ++i) {
        if (const auto pair = pairs.find(b.substr(i - 1, 2)); pair != pairs.end()) {
            pairs.erase(pair);
            ++shared;
        }
    }
    return 2 * shared / static_cast<double>(std::max<std::size_t>(1, a.size() + b.size()));
}

class Matcher {
public:
    Matcher(const Texts& before, const Texts& after)
        : before_(before), after_(after), match_(after.size(), unmatchedLine) {
        for (int i = 0; i < std::ssize(before); ++i) {
            free_.insert(i);
        }
    }

    std::vector<int> run() {
        matchInOrder();
        const std::vector<int> anchors = match_;
        matchMoved();
        matchEdited(anchors);
        return match_;
    }

private:
    void pairUp(int old, std::size_t now) {
        match_[now] = old;
        free_.erase(old);
    }

    /// The longest common subsequence.
    void matchInOrder() {
        if (before_.size() * after_.size() > largestTable) {
            return;
        }
        // common[i][j] is its length for the lines from i and from j on.
        std::vector common(before_.size() + 1, std::vector<std::uint16_t>(after_.size() + 1));
        for (auto i = std::ssize(before_) - 1; i >= 0; --i) {
            for (auto j = std::ssize(after_) - 1; j >= 0; --j) {
                if (before_[i] == after_[j]) {
                    common[i][j] = common[i + 1][j + 1] + 1;
                } else {
                    common[i][j] = std::max(common[i + 1][j], common[i][j + 1]);
                }
            }
        }
        int i = 0;
        std::size_t j = 0;
        while (i < std::ssize(before_) && j < after_.size()) {
            if (before_[i] == after_[j]) {
                pairUp(i, j);
                ++i;
                ++j;
            } else if (common[i + 1][j] >= common[i][j + 1]) {
                ++i;
            } else {
                ++j;
            }
        }
    }

    void matchMoved() {
        for (std::size_t j = 0; j < after_.size(); ++j) {
            if (match_[j] != unmatchedLine) {
                continue;
            }
            const auto same =
                std::ranges::find_if(free_, [&](int i) { return before_[i] == after_[j]; });
            if (same != free_.end()) {
                pairUp(*same, j);
            }
        }
    }

    /// `anchors` are the matches that kept their order. An edited line stays between two of them.
    void matchEdited(const std::vector<int>& anchors) {
        const auto isAnchor = [](int match) { return match != unmatchedLine; };
        int previousAnchor = unmatchedLine;
        for (int j = 0; j < std::ssize(after_); ++j) {
            previousAnchor = std::max(previousAnchor, anchors[j]);
            if (match_[j] != unmatchedLine) {
                continue;
            }
            const auto nextAnchor = std::find_if(anchors.begin() + j, anchors.end(), isAnchor);
            const auto first = free_.upper_bound(previousAnchor);
            const auto end =
                nextAnchor == anchors.end() ? free_.end() : free_.lower_bound(*nextAnchor);
            const auto likeness = [&](int i) { return resemblance(before_[i], after_[j]); };
            const auto best = std::ranges::max_element(first, end, {}, likeness);
            if (best != end && likeness(*best) >= leastResemblance) {
                pairUp(*best, j);
            }
        }
    }

    const Texts& before_;
    const Texts& after_;
    std::vector<int> match_;
    std::set<int> free_; ///< The lines of `before_` that have no match yet.
};

} // namespace

std::vector<int> matchLines(const Texts& before, const Texts& after) {
    return Matcher(before, after).run();
}

} // namespace wg
