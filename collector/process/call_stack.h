// The calling thread's stack, less the frames of CUDA's driver, its tools and the collector.
#pragma once

#include <string>

namespace wg::collector {

/// A line for each frame, innermost first: its address within its file in hexadecimal, a space, the
/// file.
std::string callStack();

/// The nearest file on the stack that is not CUDA's runtime either.
std::string callingModule();

} // namespace wg::collector
