// Takes the samples of a run's threads from their files into the session.
#pragma once

#include "core/record/host/stack_import.h"

namespace wg {

/// When the first process began to be sampled, since 1970.
std::optional<Nanoseconds> startOfSampling(const fs::path& runFolder);

/// The stretches in which each of the trace's processes was not recorded, in the session's time.
using PausesByProcess = std::vector<std::vector<Interval>>;

/// `origin` is the session's time 0. Samples within a process's pauses are left out, and one that
/// never used CUDA goes by the pauses of its nearest ancestor that did.
void importSamples(const fs::path& runFolder, Nanoseconds origin,
                   const std::vector<Process>& processes, const PausesByProcess& pauses,
                   const HostImport& import);

} // namespace wg
