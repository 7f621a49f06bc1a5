#include "core/remote/remote_shell.h"

#include "core/base/error.h"
#include "core/base/pattern.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "core/record/program/target.h"

#include <csignal>
#include <fcntl.h>
#include <fstream>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace wg {
namespace {

/// Containers' tools pass standard input on only when they are told to.
std::string withInput(const std::string& launcher) {
    return Pattern(R"(\b(docker|podman|kubectl) +(exec|run)\b)").replaceAll(launcher, "$& -i");
}

/// A socket, so that writing to it cannot end us with SIGPIPE.
std::array<int, 2> makeChannel() {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
        fail("Cannot run ssh: {}.", std::strerror(errno));
    }
    return ends;
}

} // namespace

RemoteShell::RemoteShell(const std::string& host, const std::string& launcher)
    : marker_("\x1d" + uniqueName()) {
    const auto ssh = findOnPath("ssh", currentEnvironment()["PATH"]);
    if (!ssh) {
        fail("Recording on {} needs ssh, which is not on the PATH.", host);
    }
    const auto in = makeChannel(), out = makeChannel(), errors = makeChannel();
    input_ = in[0];
    channels_ = {Channel{out[0], progress::Parser(marker_)},
                 Channel{errors[0], progress::Parser(marker_)}};
    // Ctrl-C reaches ssh too, which has to stay until the session is back. It keeps a signal
    // ignored.
    struct sigaction ignore{}, before{};
    ignore.sa_handler = SIG_IGN;
    sigaction(SIGINT, &ignore, &before);
    const std::shared_ptr<void> restore(nullptr, [&](void*) {
        sigaction(SIGINT, &before, nullptr);
        for (const int end : {in[1], out[1], errors[1]}) {
            close(end);
        }
    });
    ssh_ =
        startProcess({.program = *ssh,
                      .arguments = {"ssh", "-T", "-o", "ServerAliveInterval=15", "-o",
                                    "RemoteCommand=none", "--", host, withInput(launcher) + " sh"},
                      .input = in[1],
                      .outputs = {out[1], errors[1]}});
}

RemoteShell::~RemoteShell() {
    for (const int file : {input_, channels_[0].file, channels_[1].file}) {
        close(file);
    }
    // It ends by itself when all is done; with work left there, it would wait for that.
    for (int waited = 0; waited < 100 && waitpid(ssh_, nullptr, WNOHANG) == 0; ++waited) {
        usleep(10'000);
    }
    if (waitpid(ssh_, nullptr, WNOHANG) == 0 && kill(ssh_, SIGTERM) == 0) {
        waitpid(ssh_, nullptr, 0);
    }
}

void RemoteShell::greet() {
    // A reply goes to both streams, so that all that was printed before it has arrived with it.
    send(fmt::format(
        R"(reply() {{ printf '%s\n' "{0}R$*"; printf '%s\n' "{0}R" >&2; }}; trap wait EXIT; reply)"
        "\n",
        marker_));
    awaitReply();
    lastWords_.clear();
}

std::string RemoteShell::lastWords() const {
    std::vector<std::string> lines;
    for (const auto line : splitLines(trim(lastWords_))) {
        lines.emplace_back(trim(line));
    }
    return join(lines, " ");
}

void RemoteShell::send(std::string_view script) {
    while (!script.empty()) {
        const auto sent = ::send(input_, script.data(), script.size(), MSG_NOSIGNAL);
        if (sent < 0 && errno == EINTR) {
            continue;
        }
        if (sent < 0) {
            return; // awaitReply() will say why
        }
        script.remove_prefix(sent);
    }
}

std::string RemoteShell::awaitReply(const Listener& listener) {
    constexpr std::size_t keptBytes = 2000;
    std::array<std::optional<std::string>, 2> replies;
    std::array<bool, 2> ended{};
    std::vector<char> buffer(1 << 16);
    const Sink keep = [&](std::string_view text) {
        lastWords_.append(text).erase(0,
                                      lastWords_.size() - std::min(lastWords_.size(), keptBytes));
    };
    for (;;) {
        std::array<pollfd, 2> ready{};
        for (std::size_t i = 0; i < channels_.size(); ++i) {
            const Sink& sink = i == 0 ? listener.output : listener.errors;
            for (std::optional<progress::Parser::Piece> piece;
                 !replies[i] && (piece = channels_[i].parser.next());) {
                if (piece->kind == progress::Output) {
                    (sink ? sink : keep)(piece->text);
                } else {
                    replies[i] = piece->text;
                }
            }
            ready[i] = {replies[i] || ended[i] ? -1 : channels_[i].file, POLLIN};
        }
        if (replies[0] && replies[1]) {
            return *replies[0];
        }
        if (ready[0].fd < 0 && ready[1].fd < 0) {
            throw Lost(lastWords());
        }
        if (listener.waits) {
            listener.waits();
        } else if (stopRequested() && !finishing_) {
            throw Lost("It was stopped on request.");
        }
        if (poll(ready.data(), ready.size(), 100) <= 0) {
            continue;
        }
        for (std::size_t i = 0; i < channels_.size(); ++i) {
            if (ready[i].revents == 0) {
                continue;
            }
            const auto size = read(ready[i].fd, buffer.data(), buffer.size());
            ended[i] = size <= 0;
            if (size > 0) {
                channels_[i].parser.add({buffer.data(), static_cast<std::size_t>(size)});
            }
        }
    }
}

std::string RemoteShell::ask(const std::string& script, const std::string& failure) {
    lastWords_.clear();
    send(script + "\n");
    std::string reply = awaitReply();
    if (reply.empty()) {
        fail("{} {}", failure, lastWords());
    }
    return reply;
}

void RemoteShell::upload(const fs::path& file, const std::string& command,
                         const std::string& failure) {
    const MappedFile bytes(file);
    // The shell reads ahead, so the bytes must wait until it has read the whole line. Whatever
    // becomes of the command, all of them are taken: none may reach the shell.
    ask(fmt::format(
            "reply ready; head -c {} | {{ ({}) && done=yes; cat >/dev/null; reply \"$done\"; }}",
            bytes.bytes().size(), command),
        failure);
    send(bytes.bytes());
    if (awaitReply().empty()) {
        fail("{} {}", failure, lastWords());
    }
}

void RemoteShell::download(const std::string& path, const fs::path& file) {
    std::ofstream copy(file, std::ios::binary);
    send(fmt::format("cat {0}; reply \"$(sha256sum <{0})\"\n", path));
    const std::string hash = awaitReply(
        {.output = [&](std::string_view bytes) { copy.write(bytes.data(), std::ssize(bytes)); }});
    if (!copy.flush()) {
        fail("Cannot write {}: {}.", file.string(), std::strerror(errno));
    }
    if (!hash.starts_with(digestOfFile(file))) {
        fail("The session was damaged on its way here. {}", lastWords());
    }
}

} // namespace wg
