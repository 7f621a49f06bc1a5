// How torch.profiler names a frame of Python's.
#pragma once

#include "core/session/host_trace.h"

namespace wg::chrome {

/// From "train.py(12): step", "nn.Module: Linear_0" or "<built-in method sum of Tensor object at
/// 0x7f...>". Only the first has a file.
HostFrame parseTorchFrame(std::string_view name);

} // namespace wg::chrome
