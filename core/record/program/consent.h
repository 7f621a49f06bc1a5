// A session may come from a stranger, so its command runs only after the user has seen it and
// agreed. Agreement is kept as a hash in the user's state folder, never in the session.
#pragma once

#include "core/session/session.h"

namespace wg {

/// Whether the user has run, or agreed to, exactly this command.
bool hasConsent(const Command& command);

/// Without a writable state folder the user is simply asked again.
void rememberConsent(const Command& command);

/// The program's full path and its arguments, quoted for a shell.
std::string describeCommandLine(const Command& command);

/// Everything that the user agrees to, on several lines, with control characters made visible.
std::string describeForConsent(const Command& command);

} // namespace wg
