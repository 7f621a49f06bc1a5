#include "core/record/program/command.h"

#include "core/base/error.h"

#include <cerrno>
#include <cstring>
#include <unistd.h>

namespace wg {
namespace {

void overlay(Environment& environment, const std::vector<std::string>& assignments) {
    for (const auto& assignment : assignments) {
        if (const auto equals = assignment.find('='); equals != std::string::npos) {
            environment[assignment.substr(0, equals)] = assignment.substr(equals + 1);
        }
    }
}

/// A session keeps only the variables that decide which code runs: others may hold secrets.
bool isStored(std::string_view variable) {
    return variable.starts_with("CUDA_") || variable == "PATH" || variable == "LD_LIBRARY_PATH";
}

fs::path findProgram(const Command& command) {
    const std::string& name = command.arguments.at(0);
    if (name.find('/') != std::string::npos) {
        return fs::absolute(name);
    }
    if (const auto program = findOnPath(name, environmentOf(command)["PATH"])) {
        return *program;
    }
    std::string message = fmt::format("Cannot run {}: there is no such program on the PATH.", name);
    if (std::error_code ignored; fs::exists(name, ignored)) {
        message += fmt::format(" For the one in this folder, write ./{}", name);
    }
    throw Error(message, Error::notFound);
}

/// `name` is the program as the user typed it.
void checkCanRun(const fs::path& program, const std::string& name) {
    std::error_code ignored;
    if (!fs::exists(program, ignored)) {
        throw Error(fmt::format("Cannot run {}: there is no such file.", name), Error::notFound);
    }
    if (fs::is_directory(program, ignored)) {
        throw Error(fmt::format("Cannot run {}: it is a folder.", name), Error::cannotRun);
    }
    if (access(program.c_str(), X_OK) == 0) {
        return;
    }
    const char* cure = "If it is a program, allow that with chmod +x.";
    if (name.ends_with(".cu")) {
        cure = "Compile it first, with nvcc -lineinfo.";
    }
    throw Error(fmt::format("Cannot run {}: it is not executable. {}", name, cure),
                Error::cannotRun);
}

} // namespace

Environment environmentOf(const Command& command) {
    Environment environment = currentEnvironment();
    std::erase_if(environment, [](const auto& entry) { return isStored(entry.first); });
    overlay(environment, command.inherited);
    overlay(environment, command.environment);
    std::error_code ignored;
    if (environment.contains("PWD") && !fs::equivalent(environment.at("PWD"), ".", ignored)) {
        environment["PWD"] = command.directory;
    }
    return environment;
}

void enterDirectory(const Command& command) {
    if (chdir(command.directory.c_str()) != 0) {
        fail("Cannot run the program in {}: {}.", command.directory, std::strerror(errno));
    }
}

void prepareCommand(Command& command) {
    if (command.directory.empty()) {
        command.directory = fs::current_path();
    } else {
        command.directory = fs::absolute(command.directory).lexically_normal();
    }
    enterDirectory(command);
    for (const auto& [name, value] : currentEnvironment()) {
        if (isStored(name)) {
            command.inherited.push_back(name + "=" + value);
        }
    }

    const fs::path program = findProgram(command);
    checkCanRun(program, command.arguments.front());
    // The last part stays a link: a virtual environment's python tells where it is by that.
    command.program = fs::canonical(program.parent_path()) / program.filename();
    if (std::error_code ignored; fs::is_regular_file(ourInputPath, ignored)) {
        command.input = fs::canonical(ourInputPath, ignored);
    }
}

} // namespace wg
