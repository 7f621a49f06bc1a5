#include "tests/support/ssh_server.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <algorithm>
#include <csignal>
#include <netinet/in.h>
#include <pwd.h>
#include <sys/wait.h>
#include <unistd.h>

namespace wg::test {
namespace {

std::optional<fs::path> findProgram(const char* name) {
    return findOnPath(name, currentEnvironment()["PATH"] + ":/usr/sbin");
}

int freePort() {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    const int probe = socket(AF_INET, SOCK_STREAM, 0);
    auto* const generic = reinterpret_cast<sockaddr*>(&address);
    if (bind(probe, generic, size) != 0 || getsockname(probe, generic, &size) != 0) {
        fail("no free port");
    }
    close(probe);
    return ntohs(address.sin_port);
}

} // namespace

std::string SshServer::obstacle() {
    if (!findProgram("sshd")) {
        return "needs OpenSSH's sshd";
    }
    return getuid() == 0 && !getpwnam("sshd") ? "as root, sshd needs a user named sshd; see .ci/run"
                                              : "";
}

SshServer::SshServer() {
    const fs::path& folder = folder_.path();
    for (const char* key : {"host", "user"}) {
        runForOutput(findProgram("ssh-keygen").value(),
                     {"-q", "-t", "ed25519", "-N", "", "-f", folder / key});
    }
    const int port = freePort();
    writeFile(folder / "server",
              fmt::format(
                  "ListenAddress 127.0.0.1:{1}\nHostKey {0}/host\nAuthorizedKeysFile {0}/user.pub\n"
                  "AuthenticationMethods publickey\nPidFile none\nStrictModes no\n"
                  "SetEnv \"XDG_CACHE_HOME={0}/c ä%p\" XDG_STATE_HOME={0}/state\n",
                  folder.string(), port));
    writeFile(folder / "known", "gpu-box " + readFile(folder / "host.pub").value());
    writeFile(folder / "config",
              fmt::format("Host stranger\nUser no-such-user\nHost *\nHostName 127.0.0.1\nPort "
                          "{1}\nIdentityFile {0}/user\nIdentitiesOnly yes\n"
                          "HostKeyAlias gpu-box\nUserKnownHostsFile {0}/known\nBatchMode yes\n",
                          folder.string(), port));
    fs::create_directory(folder / "bin");
    writeFile(folder / "bin/ssh",
              fmt::format("#!/bin/sh\necho $$ >{0}/client\nexec {1} -F {0}/config \"$@\"\n",
                          folder.string(), shellJoin({findProgram("ssh").value()})));
    fs::permissions(folder / "bin/ssh", fs::perms::owner_all);
    const fs::path sshd = findProgram("sshd").value();
    server_ = startProcess({.program = sshd,
                            .arguments = {sshd, "-D", "-e", "-f", folder / "server"},
                            .output = folder / "log"});
    while (readFile(folder / "log").value_or("").find("listening") == std::string::npos) {
        if (usleep(5000); waitpid(server_, nullptr, WNOHANG) != 0) {
            fail("sshd: {}", readFile(folder / "log").value_or(""));
        }
    }
    setenv("PATH", (folder / "bin:").concat(currentEnvironment()["PATH"]).c_str(), 1);
}

SshServer::~SshServer() {
    if (kill(server_, SIGTERM) == 0) {
        waitpid(server_, nullptr, 0);
    }
}

std::vector<std::string> SshServer::keptFiles() const {
    std::vector<std::string> names;
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(folder_.path() / "c ä%p/warpglass", ignored)) {
        names.emplace_back(split(entry.path().filename().string(), '-').front());
    }
    std::ranges::sort(names);
    return names;
}

} // namespace wg::test
