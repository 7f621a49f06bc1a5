// The replayer program as the sampler that core/capture/gpu_sampling.h describes.
#pragma once

#include <filesystem>

namespace wg::sampler {

/// Samples until standard input ends, and then exits. Throws if the folder cannot be used.
[[noreturn]] void serveRecorder(const std::filesystem::path& folder);

} // namespace wg::sampler
