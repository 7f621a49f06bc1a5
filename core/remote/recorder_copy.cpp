#include "core/remote/recorder_copy.h"

#include "core/base/error.h"
#include "core/base/installation.h"
#include "core/base/pattern.h"
#include "core/base/process.h"

#include <link.h>

namespace wg {
namespace {

/// By their places in the copy: this program, the collectors, and every library but the C library's
/// own.
std::map<fs::path, fs::path> listParts() {
    std::map<fs::path, fs::path> parts{{"bin/warpglass", fs::read_symlink("/proc/self/exe")}};
    for (const auto& entry : fs::directory_iterator(installationRoot() / "lib/warpglass")) {
        parts["lib/warpglass" / entry.path().filename()] = entry.path();
    }
    dl_iterate_phdr(
        [](dl_phdr_info* library, std::size_t /*size*/, void* found) {
            const fs::path path = library->dlpi_name;
            if (path.is_absolute() &&
                !Pattern(R"(^(ld-linux|lib(c|m|dl|rt|pthread|resolv|cuda)\.so))")
                     .isFoundIn(path.filename().string())) {
                (*static_cast<std::map<fs::path, fs::path>*>(found))["lib" / path.filename()] =
                    path;
            }
            return 0;
        },
        &parts);
    return parts;
}

fs::path pack(const std::map<fs::path, fs::path>& parts, const fs::path& folder) {
    for (const auto& [name, path] : parts) {
        fs::create_directories((folder / name).parent_path());
        fs::create_symlink(path, folder / name);
    }
    const auto tar = findOnPath("tar", currentEnvironment()["PATH"]);
    const auto result = runForOutput(tar.value_or("/bin/tar"),
                                     {"-C", folder, "-chzf", folder / "packed", "bin", "lib"});
    if (result.status != 0) {
        fail("Cannot pack the recorder: {}", result.text);
    }
    return folder / "packed";
}

} // namespace

void provideRecorder(RemoteShell& shell, const std::string& host,
                     const ProgressCallback& progress) {
    const auto parts = listParts();
    std::string digests;
    for (const auto& [name, path] : parts) {
        if (name.parent_path() != "lib") {
            digests += digestOfFile(path);
        }
    }
    const auto state = shell.ask(
        fmt::format(R"sh(home=${{XDG_CACHE_HOME:-$HOME/.cache}}/warpglass; copy=$home/recorder-{}
warpglass=$copy/bin/warpglass
if [ -x "$warpglass" ]; then reply present; elif (umask 077; mkdir -p "$home"); then reply "$(uname -sm)"; else reply; fi)sh",
                    digest(digests).substr(0, 16)),
        fmt::format("Cannot write on {}. Set XDG_CACHE_HOME there to a folder that can be written.",
                    host));
    if (state == "present") {
        return;
    }
    if (state != "Linux x86_64") {
        fail("{} is {}, and the recorder needs Linux on x86-64.", host, state);
    }
    progress({.text = "Copying the recorder to " + host});
    const TemporaryFolder folder;
    // Another connection may be doing the same, so the copy gets its name in one step.
    shell.upload(
        pack(parts, folder.path()),
        R"sh(new=$(mktemp -d "$copy.XXXXXX") || exit; trap 'rm -rf "$new"' EXIT; )sh"
        R"sh(tar -C "$new" --no-same-owner -xzf - && "$new/bin/warpglass" --version >/dev/null && { mv -T "$new" "$copy" || [ -x "$warpglass" ]; })sh",
        fmt::format("The recorder cannot be copied to {}, or does not run there.", host));
}

} // namespace wg
