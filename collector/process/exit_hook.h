// Gives the collector a last turn, however the process ends. All of this is for the whole process
// and for good, so only entry.cpp calls it.
#pragma once

#include "collector/pass.h"

#include <functional>

namespace wg::collector {

/// Runs `save` when the process ends by exit(), and also by _exit(), which is how Python's forked
/// workers end. For _exit() it runs on a thread of ours, because the caller may be a signal
/// handler, and gets two seconds. `save` may be called more than once, and must not throw.
void saveAtExit(std::function<void(Ending)> save);

/// After saveAtExit(): the same before a signal ends the process, unless the program has a handler
/// for it.
void saveAtFatalSignals();

} // namespace wg::collector
