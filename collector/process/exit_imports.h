// Catches _exit(), which runs no exit handlers. The collector is loaded too late to take that name
// from the C library, so it rewrites the tables through which others call it.
#pragma once

namespace wg::collector {

using ExitFunction = void (*)(int status);

/// Makes the program itself, and libpython if it has one, call `replacement` for _exit() and
/// _Exit().
void redirectExitImports(ExitFunction replacement);

} // namespace wg::collector
