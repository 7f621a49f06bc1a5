// Watches a program that has been started until its run is over, and ends it when it must.
//
//   Running -> Lingering -> AwaitingCuda    The program has ended, and others of its family live.
//      |           |             |
//      +-----------+-------------+          A stop, the timeout, or all awaited processes are done.
//      v
//   Stopping -> LastCall -> Killing
//
// In every state, the run is over once the whole family has ended.
#pragma once

#include "core/record/program/run.h"

#include <sys/types.h>

namespace wg {

/// A timeout of 0 is none. The outcome has no log yet.
RunOutcome supervise(pid_t program, const RunRequest& request, double timeoutSeconds);

} // namespace wg
