// Follows source lines from one version of a kernel to the next, by their text.
#pragma once

#include <string>
#include <vector>

namespace wg {

inline constexpr int unmatchedLine = -1;

/// For each text of `after`, its index in `before`, or unmatchedLine. Equal texts pair up first, in
/// order where they can; then edited ones that resemble each other and lie between the same
/// neighbours. O(before × after).
std::vector<int> matchLines(const std::vector<std::string>& before,
                            const std::vector<std::string>& after);

} // namespace wg
