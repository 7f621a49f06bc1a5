// Writes a session for other programs.
#include "app/cli/commands.h"
#include "core/base/error.h"
#include "core/exchange/import.h"
#include "core/report/export.h"
#include "core/timeline/derived_events.h"

namespace wg::cli {
namespace {

std::string formatOf(const fs::path& output) {
    const std::map<fs::path, const char*> formats{
        {".json", "trace"}, {".gz", "trace"},     {".html", "html"}, {".htm", "html"},
        {".csv", "csv"},    {".txt", "warnings"}, {".png", "png"},   {".svg", "svg"}};
    if (!formats.contains(output.extension())) {
        fail("The name {} does not tell the format. End it in .json, .json.gz, .html, .csv, .txt, "
             ".png or .svg, or "
             "add --format.",
             output.string());
    }
    return formats.at(output.extension());
}

} // namespace

int runExport(const ExportFlags& flags) {
    const std::string format = flags.format.empty() ? formatOf(flags.output) : flags.format;
    checkOutput(flags.output, flags.force ? Replace::Yes : Replace::No);
    if (std::error_code ignored; fs::equivalent(flags.session, flags.output, ignored)) {
        fail("{} is the session itself. Give -o another name.", flags.output.string());
    }
    if (format == "png" || format == "svg") {
        setenv("QT_QPA_PLATFORM", "offscreen", 1);
        return runWindow(
            {"--picture", flags.view, format, flags.session, flags.output,
             std::to_string(flags.report.launches.empty() ? 0 : flags.report.launches.front())});
    }
    Session session = loadAny(flags.session);
    if (format != "trace") {
        addDerivedEvents(session.trace);
    }
    exportSession(session, format, flags.report, flags.output);
    return 0;
}

} // namespace wg::cli
