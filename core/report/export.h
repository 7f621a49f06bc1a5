// A session in another program's format.
#pragma once

#include "core/base/files.h"
#include "core/report/report.h"

namespace wg {

/// "text", "csv", "json", "html" or "warnings".
std::string reportAs(const Report& report, std::string_view format);

/// Those formats, or "trace" for Perfetto, which is compressed if the name ends in .gz. The file is
/// never seen half written.
void exportSession(const Session& session, std::string_view format, const ReportOptions& options,
                   const fs::path& path);

void exportTable(const Table& table, const fs::path& path);

} // namespace wg
