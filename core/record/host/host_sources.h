// Puts the user's own source files into a session, so that its stacks can be shown anywhere.
#pragma once

#include "core/session/write/host_writer.h"

namespace wg {

/// Adds the files that the writer's frames name. Those of libraries stay out, and so does one that
/// has changed since `runStart` (since 1970), whose lines would no longer fit: the note names it.
/// Returns that note, or nothing.
std::string addHostSources(HostWriter& writer, Nanoseconds runStart);

} // namespace wg
