#include "core/base/process.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <cerrno>
#include <cstring>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace wg {
namespace {

std::vector<char*> pointersTo(std::vector<std::string>& strings) {
    std::vector<char*> pointers;
    for (auto& text : strings) {
        pointers.push_back(text.data());
    }
    pointers.push_back(nullptr);
    return pointers;
}

std::string explainStartFailure(int error) {
    if (error == ENOEXEC) {
        return "it is not a program for this machine (a script needs a #! line)";
    }
    // The file itself was found, so what is missing is its loader or the interpreter of its #!
    // line.
    if (error == ENOENT) {
        return "its interpreter is missing (check its #! line, also for Windows line ends)";
    }
    return std::strerror(error);
}

} // namespace

Environment currentEnvironment() {
    Environment environment;
    for (char** entry = environ; *entry; ++entry) {
        if (const char* equals = std::strchr(*entry, '=')) {
            environment.emplace(std::string(*entry, equals - *entry), equals + 1);
        }
    }
    return environment;
}

pid_t startProcess(const ProcessSpec& spec) {
    auto arguments = spec.arguments;
    std::vector<std::string> variables;
    for (const auto& [name, value] : spec.environment) {
        variables.push_back(name + "=" + value);
    }

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (spec.input >= 0) {
        posix_spawn_file_actions_adddup2(&actions, spec.input, STDIN_FILENO);
    }
    if (!spec.output.empty()) {
        posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, spec.output.c_str(),
                                         O_WRONLY | O_CREAT | O_APPEND, 0666);
        posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    }
    const auto [outputFile, errorFile] = spec.outputs;
    if (outputFile >= 0) {
        posix_spawn_file_actions_adddup2(&actions, outputFile, STDOUT_FILENO);
    }
    if (errorFile >= 0) {
        posix_spawn_file_actions_adddup2(&actions, errorFile, STDERR_FILENO);
    }
    pid_t child = 0;
    const int error = posix_spawn(&child, spec.program.c_str(), &actions, nullptr,
                                  pointersTo(arguments).data(), pointersTo(variables).data());
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) {
        throw Error(
            fmt::format("Cannot run {}: {}.", spec.program.string(), explainStartFailure(error)),
            error == ENOENT ? Error::notFound : Error::cannotRun);
    }
    return child;
}

int shellStatus(int waitStatus) {
    if (WIFSIGNALED(waitStatus)) {
        return 128 + WTERMSIG(waitStatus);
    }
    return WEXITSTATUS(waitStatus);
}

ProcessOutput runForOutput(const fs::path& program, std::vector<std::string> arguments) {
    const TemporaryFolder folder;
    arguments.insert(arguments.begin(), program);
    const ProcessSpec spec{
        .program = program, .arguments = std::move(arguments), .output = folder.path() / "output"};
    const pid_t child = startProcess(spec);
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    return {.status = shellStatus(status), .text = readFile(spec.output).value_or("")};
}

std::optional<fs::path> findOnPath(const std::string& name, std::string_view searchPath) {
    for (const auto folder : split(searchPath, ':')) {
        const fs::path candidate = fs::path(folder.empty() ? "." : folder) / name;
        std::error_code ignored;
        if (fs::is_regular_file(candidate, ignored) && access(candidate.c_str(), X_OK) == 0) {
            return fs::absolute(candidate);
        }
    }
    return std::nullopt;
}

} // namespace wg
