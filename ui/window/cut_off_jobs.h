// The window records into a scratch folder, which goes when it closes. What names a job that goes
// on on another host must outlast that, so it moves to the user's state folder.
#pragma once

#include "core/base/files.h"

#include <QString>

namespace wg::ui {

/// To be called when the recorder that was to write `output` has failed. Returns a sentence that
/// says how to fetch its job, or nothing if it left none.
QString keepCutOffJob(const fs::path& output);

/// Whether a partial folder was moved here, and so has no session's name of its own.
bool isKeptJob(const fs::path& folder);

} // namespace wg::ui
