// Puts the recorder on another host, so that nothing has to be installed there and both ends are of
// one version.
#pragma once

#include "core/record/progress.h"
#include "core/remote/remote_shell.h"

namespace wg {

/// Sets the shell's $home to our folder there, and $warpglass to a recorder of this very build,
/// which is copied over if it is missing. Only for the `warpglass` program, which copies itself.
void provideRecorder(RemoteShell& shell, const std::string& host, const ProgressCallback& progress);

} // namespace wg
