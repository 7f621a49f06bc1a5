#pragma once

#include "core/record/recorder.h"
#include "core/remote/remote_shell.h"

namespace wg {

/// Sets the shell's $home to our folder there, and $warpglass to a recorder of this very build,
/// which is copied over if it is missing. Only for the `warpglass` program, which copies itself.
void provideRecorder(RemoteShell& shell, const std::string& host, const ProgressCallback& progress);

} // namespace wg
