// The name under which a session is written.
#pragma once

#include "core/base/files.h"

#include <string>
#include <string_view>

namespace wg {

/// The name that was asked for, expanded, or else the next free PROGRAM-N.warpglass.
fs::path chooseOutput(const fs::path& asked, const std::string& program);

/// Throws unless a session may be written under this name.
void checkOutput(const fs::path& session, Replace replace);

/// Replaces %h by the host's name, %p by our process id, %q{NAME} by that variable, and %% by %.
std::string expandOutputName(std::string_view pattern);
std::string hostName();

} // namespace wg
