// A session in another program's format. Formats go by the names that --format takes.
//
// A file is compressed with gzip if its name ends in .gz, and is never seen half written.
#pragma once

#include "core/base/files.h"
#include "core/report/report.h"

namespace wg {

/// The format that a name's ending stands for, in any letter case and before a final .gz: one of
/// exportSession()'s, "png" or "svg". Nothing for an ending that is not known.
std::optional<std::string> formatOfName(const fs::path& path);

/// "text", "csv", "json", "html" or "warnings".
std::string reportAs(const Report& report, std::string_view format);

/// Those formats, or "trace" for Perfetto.
void exportSession(const Session& session, std::string_view format, const ReportOptions& options,
                   const fs::path& path);

void exportTable(const Table& table, const fs::path& path);
void exportBytes(std::string_view bytes, const fs::path& path);

} // namespace wg
