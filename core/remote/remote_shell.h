// One `sh` on another machine, behind the user's own ssh and launcher. Everything goes through this
// one connection, so the user signs in once, and no word of ours passes through a login shell of
// unknown kind.
#pragma once

#include "core/base/file_descriptor.h"
#include "core/base/files.h"
#include "core/record/progress_protocol.h"

#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <sys/types.h>

namespace wg {

class RemoteShell {
public:
    /// Thrown when the connection ends, with the last that ssh or the shell printed.
    struct Lost : std::runtime_error {
        using runtime_error::runtime_error;
    };

    RemoteShell(const std::string& host, const std::string& launcher);
    RemoteShell(const RemoteShell&) = delete;
    RemoteShell& operator=(const RemoteShell&) = delete;
    ~RemoteShell();

    /// Returns when the shell has answered for the first time.
    void greet();
    /// From now on Stop is not heeded: what it has stopped is being fetched.
    void ignoreStop() { heedsStop_ = false; }

    /// Runs a script, in which `reply TEXT` answers with one line. Does not wait.
    void send(std::string_view script);

    using Sink = std::function<void(std::string_view)>;
    struct Listener {
        /// Without one, the text is kept to explain a failure.
        Sink output, errors;
        /// Called ten times a second, or more often. Without it, Stop throws.
        std::function<void()> waits;
    };
    std::string awaitReply(const Listener& listener = {});

    /// Runs a script and returns its reply. Throws an Error that starts with `failure` if the reply
    /// is empty.
    std::string ask(const std::string& script, const std::string& failure);
    /// Whether a command of the shell succeeds.
    bool test(const std::string& command);

    /// `command` reads the file as its standard input.
    void upload(const fs::path& file, const std::string& command, const std::string& failure);
    /// `path` is shell text.
    void download(const std::string& path, const fs::path& file);

private:
    /// The shell's standard output or standard error. A reply comes on both.
    struct Channel {
        FileDescriptor socket{-1};
        progress::Parser parser{progress::marker};
        std::optional<std::string> reply;
        bool hasEnded = false;

        bool isAwaited() const { return !reply && !hasEnded; }
    };

    /// Hands what has arrived on a channel to `sink`, up to the next reply.
    void deliver(Channel& channel, const Sink& sink);
    /// Waits a moment for more on the channels that are awaited.
    void receive();
    std::string lastWords() const;

    std::string marker_; ///< Starts a reply. It is random, so that no file or output holds it.
    std::string lastWords_;
    pid_t ssh_ = -1;
    FileDescriptor input_;
    Channel output_, errors_;
    bool heedsStop_ = true;
};

} // namespace wg
