#pragma once

#include <cstdint>

namespace wg::collector {

enum class Ending : std::uint8_t { Exit, Signal };

/// Runs `save` when the process ends by exit(), and also by _exit(), which is how Python's forked
/// workers end. For _exit() it runs on a thread of ours, because the caller may be a signal
/// handler, and gets two seconds.
void saveAtExit(void (*save)(Ending));

/// After saveAtExit(): the same before a signal ends the process, unless the program has a handler
/// for it.
void saveAtFatalSignals();

} // namespace wg::collector
