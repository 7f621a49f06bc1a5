// Reaches the Python interpreters of a run, including those that never start CUDA.
#pragma once

#include "core/base/files.h"
#include "core/base/process.h"

namespace wg {

/// Writes sitecustomize.py into the run's folder, and puts it first on PYTHONPATH. That cannot name
/// a folder with a colon: then Python is sampled only once it starts CUDA.
void addPythonHook(Environment& environment, const fs::path& runFolder);

} // namespace wg
