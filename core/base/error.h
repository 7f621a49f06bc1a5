// Failures that end a command or an action, and how they are put to the user.
#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace wg {

/// A failure for the user to read: its message names the thing, the cause and the next step.
class Error : public std::runtime_error {
public:
    // The exit statuses of env(1) and timeout(1), which also pass on another program's status.
    static constexpr int ownFailure = 125;
    static constexpr int cannotRun = 126;
    static constexpr int notFound = 127;

    explicit Error(const std::string& message, int exitStatus = ownFailure)
        : std::runtime_error(message), exitStatus_(exitStatus) {}
    int exitStatus() const { return exitStatus_; }

private:
    int exitStatus_;
};

/// A file could not be written. It keeps the cause apart, so that whoever had a draft written can
/// name the file that the user asked for.
class WriteError : public Error {
public:
    /// `cause` is a value of errno.
    WriteError(const std::string& file, int cause);
    int cause() const { return cause_; }

private:
    int cause_;
};

/// Throws an Error with this message.
template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
    throw Error(fmt::format(format, std::forward<Args>(args)...));
}

/// What to tell the user. Unlike what(), it has words for the standard library's exceptions too,
/// such as std::bad_alloc.
std::string explainFailure(const std::exception& failure);

} // namespace wg
