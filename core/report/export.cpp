#include "core/report/export.h"

#include "core/base/text.h"
#include "core/exchange/chrome_export.h"

namespace wg {
namespace {

/// Without it, spreadsheets take UTF-8 for the local code page.
const std::string byteOrderMark = "\xEF\xBB\xBF";

void exportWith(const fs::path& path, const std::function<void(GzipFile&)>& write) {
    writeAtomically(path, [&](const fs::path& draft) {
        GzipFile file(draft,
                      hasGzipEnding(path) ? GzipFile::writingCompressed : GzipFile::writingPlain);
        write(file);
        file.close();
    });
}

} // namespace

std::optional<std::string> formatOfName(const fs::path& path) {
    static const std::map<std::string, const char*> formats{
        {".json", "trace"}, {".trace", "trace"},  {".html", "html"}, {".htm", "html"},
        {".csv", "csv"},    {".txt", "warnings"}, {".png", "png"},   {".svg", "svg"}};
    const bool isCompressed = hasGzipEnding(path);
    const fs::path plain = isCompressed ? path.stem() : path;
    if (isCompressed && !plain.has_extension()) {
        return "trace";
    }
    const auto format = formats.find(lowerCase(plain.extension().string()));
    if (format == formats.end()) {
        return std::nullopt;
    }
    return format->second;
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
    if (format == "trace") {
        exportWith(path, [&](GzipFile& file) { exportChromeTrace(session, file); });
        return;
    }
    std::string text = reportAs(Report(session, options), format);
    if (format == "csv") {
        text.insert(0, byteOrderMark);
    }
    exportBytes(text, path);
}

void exportTable(const Table& table, const fs::path& path) {
    exportBytes(byteOrderMark + toCsv(table), path);
}

void exportBytes(std::string_view bytes, const fs::path& path) {
    exportWith(path, [&](GzipFile& file) { file.write(bytes); });
}

} // namespace wg
