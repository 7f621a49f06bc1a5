// Writes a session for other programs.
#include "app/cli/commands.h"
#include "core/base/error.h"
#include "core/exchange/import.h"
#include "core/report/export.h"

#include <cstdlib>

namespace wg::cli {
namespace {

std::string formatOf(const ExportFlags& flags) {
    if (!flags.format.empty()) {
        return flags.format;
    }
    const auto format = formatOfName(flags.output);
    if (!format) {
        fail("The name {} does not tell the format. End it in .json, .html, .csv, .txt, .png or "
             ".svg, with .gz after that to compress it, or add --format.",
             flags.output.string());
    }
    return *format;
}

/// Only the window's program can draw, and it does so without a display.
int exportPicture(const ExportFlags& flags, const std::string& format) {
    const LaunchId launch = flags.report.launches.empty() ? 0 : flags.report.launches.front();
    setenv("QT_QPA_PLATFORM", "offscreen", 1);
    return runWindow(
        {"--picture", flags.view, format, flags.session, flags.output, std::to_string(launch)});
}

} // namespace

int runExport(const ExportFlags& flags) {
    const std::string format = formatOf(flags);
    if (std::error_code ignored; fs::equivalent(flags.session, flags.output, ignored)) {
        fail("{} is the session itself. Give -o another name.", flags.output.string());
    }
    checkOutput(flags.output, flags.force ? Replace::Yes : Replace::No);
    if (format == "png" || format == "svg") {
        return exportPicture(flags, format);
    }
    const Session session = loadAny(flags.session);
    exportSession(session, format, flags.report, flags.output);
    Messages().warnIfIncomplete(session.recording);
    return 0;
}

} // namespace wg::cli
