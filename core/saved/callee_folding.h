// CUPTI places a sample only in the code of a kernel. With -rdc, a function that a kernel calls has
// code of its own, and its samples are dropped. So the kernel gets a copy of each such function
// behind its own code, and calls those. No instruction changes: only where the loader points them.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

namespace wg::saved {

/// What a kernel's longer code is made of: each function's symbol, by where it starts.
using FoldedLayout = std::map<std::uint64_t, std::string>;
/// By kernel.
using FoldedLayouts = std::map<std::string, FoldedLayout, std::less<>>;

struct FoldedCubin {
    std::string bytes;
    FoldedLayouts layouts;
};

/// Nothing if none of these kernels calls a function here that could be copied. The cubin must be
/// for compute capability 9.0, whose loader is known to follow the changed relocations.
std::optional<FoldedCubin> foldCallees(std::string_view cubin,
                                       const std::set<std::string>& kernels);

} // namespace wg::saved
