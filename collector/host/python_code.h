// The names and the lines of one of CPython's code objects.
#pragma once

#include "collector/host/python_runtime.h"

#include <vector>

namespace wg::collector {

struct PythonCode {
    struct Stretch {
        std::int64_t start = 0; ///< In bytes, within the bytecode.
        int line = 0;
    };

    std::string function, file; ///< In UTF-8.
    /// By start. Instructions that have no line count to the stretch before them.
    std::vector<Stretch> lines;

    int lineAt(std::int64_t offset) const;
};

/// Nothing if no sound code object is there, or if it is one of the interpreter's own, without
/// lines. It cannot fault.
std::optional<PythonCode> readPythonCode(const PythonRuntime& python, Address code);

} // namespace wg::collector
