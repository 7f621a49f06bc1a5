// Runs the user's program, with the collector injected and otherwise as it would run alone.
#pragma once

#include "core/base/process.h"
#include "core/capture/frames.h"
#include "core/session/session.h"

#include <set>
#include <thread>

namespace wg {

/// Resolves the program as a shell in the command's directory would, and enters that directory.
/// Notes the variables and the input file that a later analysis needs.
void prepareCommand(Command& command);

/// Enters the command's directory.
void enterDirectory(const Command& command);

/// The variables that the program gets, but for the collector's.
Environment environmentOf(const Command& command);

/// From now on SIGINT, SIGTERM and SIGHUP stop the target and leave us time to save.
void catchStopSignals();
bool stopRequested();

/// Gives every run of the program the same standard input.
class ReplayedInput {
public:
    /// Ours. If it is a pipe and `copy` is given, what the first run is fed is kept there.
    explicit ReplayedInput(const fs::path& copy);
    /// That of a stored command.
    explicit ReplayedInput(const Command& command) : file_(command.input), first_(false) {}

    /// A descriptor for the caller to close, or -1 for our own standard input.
    int next();

private:
    fs::path file_;
    off_t offset_ = 0;
    bool first_ = true;
    bool throughPipe_ = false;
    std::jthread feeder_;
};

struct TargetRun {
    int status = 0;
    double seconds = 0;
    bool timedOut = false;
    bool stopped = false;
    bool endedEarly = false;     ///< By us, because the pass had all that it wanted.
    std::size_t leftRunning = 0; ///< Processes that outlived the program and were not using CUDA.
    std::string log;
};

struct RunControl {
    bool hasTerminal = false;
    std::function<void(const std::string&)> remark;
    std::set<std::string>
        awaited; ///< If given, the run ends once the processes with these keys are done.
};

/// Writes the plan into the new folder `folder`, where the captures will be, and runs the program
/// once.
TargetRun runTarget(const Command& command, Measurement measurement,
                    const capture::FrameWriter& plan, const fs::path& folder, ReplayedInput& input,
                    const RunControl& control);

/// "was killed by SIGSEGV (Segmentation fault)", to follow "The program".
std::string describeEnding(const TargetRun& run, const Command& command);

} // namespace wg
