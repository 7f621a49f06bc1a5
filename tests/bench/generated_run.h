// Made-up input of any size for the viewer's benchmark. None of it was measured.
#pragma once

#include "core/session/session_file.h"

namespace wg::bench {

enum class Workload {
    /// 200 kernels on 4 streams, launched by 2 threads within nested NVTX ranges, with copies,
    /// waits,
    /// allocations and a rare range named "checkpoint". Just under half of the events are launches.
    Training,
    /// A graph of the same kernels, launched again and again. Nearly every event is a launch, which
    /// is the costliest kind to store.
    GraphLoop,
};

/// Writes a capture into `folder`. Returns how many events it has: `events` or a few more.
std::size_t generateCapture(const fs::path& folder, Workload workload, std::size_t events);

/// Gives launch 1 a kernel of so many instructions, five to a line, all with figures.
void generateProfile(Session& session, std::size_t instructions);

} // namespace wg::bench
