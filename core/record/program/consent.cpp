#include "core/record/program/consent.h"

#include "core/base/files.h"
#include "core/base/text.h"

#include <fstream>

namespace wg {
namespace {

fs::path markerOf(const Command& command) {
    const std::vector<std::string> parts{command.program,
                                         shellJoin(command.arguments),
                                         command.directory,
                                         shellJoin(command.environment),
                                         shellJoin(command.inherited),
                                         command.input,
                                         command.host,
                                         command.launcher};
    return stateFolder() / "agreed" / digest(shellJoin(parts));
}

} // namespace

bool hasConsent(const Command& command) {
    std::error_code ignored;
    return fs::exists(markerOf(command), ignored);
}

void rememberConsent(const Command& command) {
    const auto marker = markerOf(command);
    std::error_code ignored;
    fs::create_directories(marker.parent_path(), ignored);
    const std::ofstream file(marker);
}

std::string describeCommandLine(const Command& command) {
    auto words = command.arguments;
    words.resize(std::max<std::size_t>(1, words.size()));
    words.front() = command.program;
    return shellJoin(words);
}

std::string describeForConsent(const Command& command) {
    std::string text =
        "Command:     " + printable(describeCommandLine(command)) +
        "\nDirectory:   " + printable(command.directory) + "\nHost:        " +
        (command.host.empty() ? "this machine" : printable(command.host) + ", by ssh") + "\n";
    if (!command.launcher.empty()) {
        text += "Launcher:    " + printable(command.launcher) + "\n";
    }
    if (!command.arguments.empty() &&
        fs::path(command.arguments.front()).filename() != fs::path(command.program).filename()) {
        text += "Called as:   " + printable(command.arguments.front()) + "\n";
    }
    if (!command.input.empty()) {
        text += "Input:       " + printable(command.input) + "\n";
    }
    for (const auto* variables : {&command.inherited, &command.environment}) {
        for (const auto& variable : *variables) {
            text += "Environment: " + printable(variable) + "\n";
        }
    }
    return text;
}

} // namespace wg
