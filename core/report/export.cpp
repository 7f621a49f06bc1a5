#include "core/report/export.h"

#include "core/exchange/chrome_export.h"

namespace wg {

namespace {

/// Without it, spreadsheets take UTF-8 for the local code page.
const std::string byteOrderMark = "\xEF\xBB\xBF";

} // namespace

void exportTable(const Table& table, const fs::path& path) {
    writeAtomically(path,
                    [&](const fs::path& draft) { writeFile(draft, byteOrderMark + toCsv(table)); });
}

std::string reportAs(const Report& report, std::string_view format) {
    const std::map<std::string_view, std::string (*)(const Report&)> writers{
        {"text", reportText},
        {"csv", reportCsv},
        {"json", reportJson},
        {"html", reportHtml},
        {"warnings", reportWarnings}};
    return writers.at(format)(report);
}

void exportSession(const Session& session, std::string_view format, const ReportOptions& options,
                   const fs::path& path) {
    writeAtomically(path, [&](const fs::path& draft) {
        if (format != "trace") {
            return writeFile(draft, (format == "csv" ? byteOrderMark : "") +
                                        reportAs(Report(session, options), format));
        }
        GzipFile file(draft, path.extension() == ".gz" ? GzipFile::writingCompressed
                                                       : GzipFile::writingPlain);
        exportChromeTrace(session, file);
        file.close();
    });
}

} // namespace wg
