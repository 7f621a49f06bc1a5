// Where PyTorch keeps what torch_observer.cpp reads, in bytes. tests/host/test_layouts.py holds
// this against the headers of the versions that it finds.
#pragma once

#include <cstddef>
#include <cstdint>

namespace wg::collector::torch_layout {

/// Of version 2. Older ones do not tell their version, and were built with another std::string.
inline constexpr int oldestMinor = 7, newestMinor = 14;

// at::RecordFunction
inline constexpr int thread = 88;
inline constexpr int sequence = 200;
inline constexpr int inputs = 208; ///< A pointer and a count.
inline constexpr int forwardThread = 304;

// at::RecordFunctionCallback
inline constexpr std::size_t scopes = 10, callbackSize = 40;

// c10::IValue, which starts with a tensor's pointer
inline constexpr int valueSize = 16, valueTag = 8;
inline constexpr std::uint32_t tensorTag = 1;

/// In c10::TensorImpl: the rank, and then the sizes or a pointer to them.
constexpr int tensorSizes(int minor) {
    return minor >= 13 ? 56 : 64;
}
inline constexpr std::size_t mostInlineSizes = 5;

} // namespace wg::collector::torch_layout
