// Takes all that one session knows of the host into another, as a merge does.
#pragma once

#include "core/session/write/host_writer.h"

namespace wg {

/// In the new session its processes count from `firstProcess`, and its times are `shift` later.
void copyHostTrace(const HostTrace& from, HostWriter& to, std::uint32_t firstProcess,
                   Nanoseconds shift);

} // namespace wg
