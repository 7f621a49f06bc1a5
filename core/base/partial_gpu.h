// A kernel in a green context has only some of its GPU's multiprocessors. Its event's flags say how
// many, in the bits between those of event_flags and the number of its code.
#pragma once

#include <cstdint>

namespace wg::partial_gpu {

inline constexpr int shift = 8;
inline constexpr std::uint32_t mostMultiprocessors = 255;

constexpr std::uint32_t flagsFor(std::uint32_t multiprocessors) {
    return multiprocessors <= mostMultiprocessors ? multiprocessors << shift : 0;
}

/// 0 for a kernel that had the whole GPU, or whose recording does not tell.
constexpr std::uint32_t multiprocessorsIn(std::uint32_t flags) {
    return flags >> shift & mostMultiprocessors;
}

} // namespace wg::partial_gpu
