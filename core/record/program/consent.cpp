#include "core/record/program/consent.h"

#include "core/base/files.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

namespace wg {
namespace {

/// An empty file, which exists once the user has agreed.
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

/// Some programs, such as busybox, do what that name says.
bool isCalledByAnotherName(const Command& command) {
    return !command.arguments.empty() &&
           fs::path(command.arguments.front()).filename() != fs::path(command.program).filename();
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
    std::string text;
    const auto addLine = [&text](std::string_view label, std::string_view value) {
        text += fmt::format("{:<13}{}\n", label, printable(value));
    };
    addLine("Command:", describeCommandLine(command));
    addLine("Directory:", command.directory);
    addLine("Host:", command.host.empty() ? "this machine" : command.host + ", by ssh");
    if (!command.launcher.empty()) {
        addLine("Launcher:", command.launcher);
    }
    if (isCalledByAnotherName(command)) {
        addLine("Called as:", command.arguments.front());
    }
    if (!command.input.empty()) {
        addLine("Input:", command.input);
    }
    for (const auto* variables : {&command.inherited, &command.environment}) {
        for (const auto& variable : *variables) {
            addLine("Environment:", variable);
        }
    }
    return text;
}

} // namespace wg
