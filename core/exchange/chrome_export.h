// Writes a session's timeline as a Chrome trace, which Perfetto's viewer opens and `import` reads
// back.
#pragma once

#include "core/exchange/gzip_file.h"
#include "core/session/session.h"

namespace wg {

/// Chrome's trace format in PyTorch's dialect, which Perfetto opens and which imports again without
/// loss of any interval. Flows lead from each call to the work that it started. O(events × log
/// events).
void exportChromeTrace(const Session& session, GzipFile& file);

} // namespace wg
