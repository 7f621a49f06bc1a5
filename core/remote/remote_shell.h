// One `sh` on another machine, behind the user's own ssh and launcher. Everything goes through this
// one connection, so the user signs in once, and no word of ours passes through a login shell of
// unknown kind.
#pragma once

#include "core/base/files.h"
#include "core/record/progress_protocol.h"

#include <array>
#include <functional>
#include <sys/types.h>

namespace wg {

class RemoteShell {
public:
    /// Thrown when the connection ends.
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
    void finish() { finishing_ = true; }

    /// Runs a script, in which `reply TEXT` answers with one line. Does not wait.
    void send(std::string_view script);

    using Sink = std::function<void(std::string_view)>;
    struct Listener {
        Sink output, errors; ///< Without one, the text is kept for lastWords().
        std::function<void()>
            waits; ///< Called ten times a second, or more often. Without it, Stop throws.
    };
    std::string awaitReply(const Listener& listener = {});

    /// Runs a script and returns its reply. Throws an Error that starts with `failure` if the reply
    /// is empty.
    std::string ask(const std::string& script, const std::string& failure);

    /// `command` reads the file as its standard input.
    void upload(const fs::path& file, const std::string& command, const std::string& failure);
    /// `path` is shell text.
    void download(const std::string& path, const fs::path& file);

private:
    std::string lastWords() const;

    struct Channel {
        int file = -1;
        progress::Parser parser;
    };
    std::string marker_, lastWords_;
    pid_t ssh_ = -1;
    int input_ = -1;
    bool finishing_ = false;
    std::array<Channel, 2> channels_;
};

} // namespace wg
