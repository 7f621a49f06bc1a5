// Starting other programs, never through a shell.
#pragma once

#include "core/base/files.h"

#include <array>
#include <map>
#include <sys/types.h>
#include <vector>

namespace wg {

using Environment = std::map<std::string, std::string>;
Environment currentEnvironment();

struct ProcessSpec {
    fs::path program;
    std::vector<std::string> arguments; ///< With the program's own name first.
    Environment environment = currentEnvironment();
    int input = -1;  ///< A descriptor for standard input, or -1 for ours.
    fs::path output; ///< A file that takes standard output and standard error, or empty for ours.
    /// Or a descriptor for each of the two.
    std::array<int, 2> outputs{-1, -1};
};

/// Throws an Error with exit status 126 or 127 when the program cannot start.
pid_t startProcess(const ProcessSpec& spec);

/// A status from waitpid() as a shell reports it: 128 plus the number of a fatal signal.
int shellStatus(int waitStatus);

struct ProcessOutput {
    int status = 0;
    std::string text; ///< Standard output and standard error together.
};

/// Runs a program to its end. `arguments` do not include its own name.
ProcessOutput runForOutput(const fs::path& program, std::vector<std::string> arguments);

/// The executable file that a shell would run for `name`, given the value of PATH.
std::optional<fs::path> findOnPath(const std::string& name, std::string_view searchPath);

} // namespace wg
