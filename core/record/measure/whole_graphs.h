// Why the kernels inside graphs that were timed whole cannot be analysed: the timeline has no
// launch of theirs that a figure could belong to.
#pragma once

#include "core/session/trace.h"

namespace wg {

/// Nothing if the trace has no such graphs.
std::optional<std::string> explainUnseenKernels(const Trace& trace);

/// Throws if the launch, which must exist, is that of such a graph.
void checkIsNoWholeGraph(const Trace& trace, LaunchId launch);

} // namespace wg
