// The collector as an extension module of Python's, which core/record/host/sitecustomize.py loads
// into each interpreter of a run with stacks. Its functions are all in C, because Python code
// in a hook could swallow the program's KeyboardInterrupt.
#pragma once

namespace wg::collector {

/// What PyInit_warpglass() returns. The GIL is held.
void* definePythonModule();

} // namespace wg::collector
