// Settles which program a command runs, where, and with which variables, so that a later run, even
// from another shell, is the same as the first.
#pragma once

#include "core/base/process.h"
#include "core/session/session.h"

namespace wg {

/// Names whatever our own standard input is.
inline constexpr const char* ourInputPath = "/proc/self/fd/0";

/// Resolves the program as a shell in the command's directory would, and enters that directory.
/// Notes the variables and the input file that a later analysis needs.
void prepareCommand(Command& command);

/// Makes the command's directory our own, which the program then inherits.
void enterDirectory(const Command& command);

/// The variables that the program gets, but for the collector's.
Environment environmentOf(const Command& command);

} // namespace wg
