// Derives the events that show the host's samples on the timeline: for each thread, a stretch in
// one line of the user's or a package's, and each garbage collection.
//
// A worker that never used CUDA is none of the trace's processes. Its threads get tracks in the
// process that started it, so that a job has as many processes with samples as without.
#pragma once

#include "core/session/write/deriver.h"
#include "core/session/write/host_writer.h"

namespace wg {

/// It also gives the tracks of threads the names that the samples know.
void deriveSampleEvents(HostWriter& host, Trace& trace, Deriver& deriver);

} // namespace wg
