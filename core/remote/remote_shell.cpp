#include "core/remote/remote_shell.h"

#include "core/base/error.h"
#include "core/base/pattern.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "core/record/program/stop_request.h"

#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstring>
#include <fstream>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace wg {
namespace {

/// Enough for ssh's or a launcher's complaint.
constexpr std::size_t keptLastBytes = 2000;
constexpr std::size_t pieceBytes = 1 << 16;
constexpr int pollMilliseconds = 100;
/// Once its input is closed ssh ends by itself, unless it waits for work that is left there.
constexpr std::chrono::seconds longestWaitForSsh{1};

/// Containers' tools pass standard input on only when they are told to.
std::string withInput(const std::string& launcher) {
    return Pattern(R"(\b(docker|podman|kubectl) +(exec|run)\b)").replaceAll(launcher, "$& -i");
}

struct SocketPair {
    FileDescriptor ours, theirs;
};

/// Not a pipe, so that writing to it cannot end us with SIGPIPE.
SocketPair makeSocketPair() {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
        fail("Cannot run ssh: {}.", std::strerror(errno));
    }
    return {.ours = FileDescriptor(ends[0]), .theirs = FileDescriptor(ends[1])};
}

/// Ignores SIGINT while it lives. A program that is started meanwhile goes on ignoring it.
class InterruptShield {
public:
    InterruptShield() {
        struct sigaction ignore{};
        ignore.sa_handler = SIG_IGN;
        sigaction(SIGINT, &ignore, &before_);
    }
    InterruptShield(const InterruptShield&) = delete;
    InterruptShield& operator=(const InterruptShield&) = delete;
    ~InterruptShield() { sigaction(SIGINT, &before_, nullptr); }

private:
    struct sigaction before_{};
};

void awaitOrEnd(pid_t ssh) {
    const auto deadline = std::chrono::steady_clock::now() + longestWaitForSsh;
    while (std::chrono::steady_clock::now() < deadline) {
        const pid_t ended = waitpid(ssh, nullptr, WNOHANG);
        if (ended != 0) {
            return;
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    kill(ssh, SIGTERM);
    waitpid(ssh, nullptr, 0);
}

} // namespace

RemoteShell::RemoteShell(const std::string& host, const std::string& launcher)
    : marker_("\x1d" + uniqueName()) {
    const auto ssh = findOnPath("ssh", currentEnvironment()["PATH"]);
    if (!ssh) {
        fail("Recording on {} needs ssh, which is not on the PATH.", host);
    }
    SocketPair input = makeSocketPair();
    SocketPair output = makeSocketPair();
    SocketPair errors = makeSocketPair();
    input_ = std::move(input.ours);
    output_ = {.socket = std::move(output.ours), .parser = progress::Parser(marker_)};
    errors_ = {.socket = std::move(errors.ours), .parser = progress::Parser(marker_)};

    // Ctrl-C reaches ssh too, which has to stay until the session is back.
    const InterruptShield shield;
    ssh_ =
        startProcess({.program = *ssh,
                      .arguments = {"ssh", "-T", "-o", "ServerAliveInterval=15", "-o",
                                    "RemoteCommand=none", "--", host, withInput(launcher) + " sh"},
                      .input = input.theirs.get(),
                      .outputs = {output.theirs.get(), errors.theirs.get()}});
}

RemoteShell::~RemoteShell() {
    input_ = FileDescriptor();
    output_.socket = FileDescriptor();
    errors_.socket = FileDescriptor();
    awaitOrEnd(ssh_);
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
        const auto sent = ::send(input_.get(), script.data(), script.size(), MSG_NOSIGNAL);
        if (sent < 0 && errno == EINTR) {
            continue;
        }
        if (sent < 0) {
            return; // awaitReply() will say why
        }
        script.remove_prefix(sent);
    }
}

void RemoteShell::deliver(Channel& channel, const Sink& sink) {
    while (!channel.reply) {
        auto piece = channel.parser.next();
        if (!piece) {
            return;
        }
        if (piece->kind != progress::Output) {
            channel.reply = std::move(piece->text);
        } else if (sink) {
            sink(piece->text);
        } else {
            lastWords_ += piece->text;
            lastWords_.erase(0, lastWords_.size() - std::min(lastWords_.size(), keptLastBytes));
        }
    }
}

void RemoteShell::receive() {
    std::vector<Channel*> awaited;
    std::vector<pollfd> sockets;
    for (Channel* channel : {&output_, &errors_}) {
        if (channel->isAwaited()) {
            awaited.push_back(channel);
            sockets.push_back({.fd = channel->socket.get(), .events = POLLIN});
        }
    }
    poll(sockets.data(), sockets.size(), pollMilliseconds);
    std::vector<char> buffer(pieceBytes);
    for (std::size_t i = 0; i < sockets.size(); ++i) {
        if (sockets[i].revents == 0) {
            continue;
        }
        const auto size = read(sockets[i].fd, buffer.data(), buffer.size());
        if (size > 0) {
            awaited[i]->parser.add({buffer.data(), static_cast<std::size_t>(size)});
        } else {
            awaited[i]->hasEnded = true;
        }
    }
}

std::string RemoteShell::awaitReply(const Listener& listener) {
    output_.reply.reset();
    errors_.reply.reset();
    for (;;) {
        deliver(output_, listener.output);
        deliver(errors_, listener.errors);
        if (output_.reply && errors_.reply) {
            return *output_.reply;
        }
        if (!output_.isAwaited() && !errors_.isAwaited()) {
            throw Lost(lastWords());
        }
        if (listener.waits) {
            listener.waits();
        } else if (stopRequested() && heedsStop_) {
            throw Lost("It was stopped on request.");
        }
        receive();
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

bool RemoteShell::test(const std::string& command) {
    return ask(command + "; reply $?", "") == "0";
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
    const std::string done = awaitReply();
    if (done.empty()) {
        fail("{} {}", failure, lastWords());
    }
}

void RemoteShell::download(const std::string& path, const fs::path& file) {
    std::ofstream copy(file, std::ios::binary);
    send(fmt::format("cat {0}; reply \"$(sha256sum <{0})\"\n", path));
    const std::string hash = awaitReply(
        {.output = [&](std::string_view bytes) { copy.write(bytes.data(), std::ssize(bytes)); }});
    copy.flush();
    if (!copy) {
        fail("Cannot write {}: {}.", file.string(), std::strerror(errno));
    }
    if (!hash.starts_with(digestOfFile(file))) {
        fail("The session was damaged on its way here. {}", lastWords());
    }
}

} // namespace wg
