// Ctrl-C, the window's Stop and a lost terminal end the program, not the recorder, which then saves
// what there is.
#pragma once

#include <optional>

namespace wg {

/// From now on SIGINT, SIGTERM and SIGHUP are only noted.
void catchStopSignals();

bool stopRequested();

/// The signal that the program has yet to get. Nothing if the terminal sent it, since that reaches
/// the whole foreground group, and many programs take a second Ctrl-C as an order to quit at once.
std::optional<int> stopSignalToPassOn();

} // namespace wg
