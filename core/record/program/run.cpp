#include "core/record/program/run.h"

#include "core/base/process.h"
#include "core/capture/protocol.h"
#include "core/record/host/python_hook.h"
#include "core/record/machine/driver.h"
#include "core/record/program/command.h"
#include "core/record/program/supervisor.h"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <cstring>

namespace wg {
namespace {

/// Enough for a traceback, and little beside a session.
constexpr std::size_t keptLogBytes = 8192;
/// A shell reports a fatal signal as this plus its number.
constexpr int signalStatusBase = 128;

fs::path logOf(const RunRequest& request) {
    return request.folder / "log";
}

Environment environmentWithCollector(const Command& command, const RunRequest& request) {
    Environment environment = environmentOf(command);
    const fs::path collector = collectorLibrary(cudaInUse());
    environment[capture::folderVariable] = request.folder;
    environment[capture::driverVariable] = collector;
    if (request.recordsTimeline) {
        environment[capture::nvtxVariable] = collector;
    }
    if (request.recordsTimeline && command.selection.recordsStacks()) {
        addPythonHook(environment, request.folder);
    }
    return environment;
}

pid_t startProgram(const Command& command, const RunRequest& request, const FileDescriptor& input) {
    ProcessSpec spec{.program = command.program,
                     .arguments = command.arguments,
                     .environment = environmentWithCollector(command, request),
                     .input = input.get()};
    if (!request.hasTerminal) {
        spec.output = logOf(request);
    }
    return startProcess(spec);
}

} // namespace

std::string endOfLog(const fs::path& log) {
    const MappedFile file(log);
    const std::string_view text = file.bytes();
    return std::string(text.substr(text.size() - std::min(text.size(), keptLogBytes)));
}

RunOutcome runProgram(const Command& command, const RunRequest& request, ReplayedInput& input) {
    fs::create_directory(request.folder);
    writeFile(request.folder / capture::planFile, request.plan.bytes());
    const pid_t program = startProgram(command, request, input.next());
    RunOutcome outcome = supervise(program, request, command.timeoutSeconds);
    if (!request.hasTerminal) {
        outcome.log = endOfLog(logOf(request));
    }
    return outcome;
}

std::string describeEnding(const RunOutcome& outcome, const Command& command) {
    if (outcome.timedOut) {
        return fmt::format("was stopped at its timeout of {} s", command.timeoutSeconds);
    }
    if (outcome.stopped) {
        return "was stopped on request";
    }
    const int signal = outcome.status - signalStatusBase;
    if (signal > 0 && signal < SIGRTMIN) {
        return fmt::format("was killed by signal {} ({})", signal, strsignal(signal));
    }
    return fmt::format("ended with status {}", outcome.status);
}

} // namespace wg
