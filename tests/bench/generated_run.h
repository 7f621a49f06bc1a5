// Made-up input of any size for the viewer's benchmark. None of it was measured.
#pragma once

#include "core/session/session_file.h"

namespace wg::bench {

/// Writes the capture of a training loop into `folder`: 200 kernels on 4 streams, launched by 2
/// threads within nested NVTX ranges, with copies, waits and allocations. Returns how many events
/// it has: `events` or a few more.
std::size_t generateCapture(const fs::path& folder, std::size_t events);

/// Gives launch 1 a kernel of so many instructions, five to a line, all with figures.
void generateProfile(Session& session, std::size_t instructions);

} // namespace wg::bench
