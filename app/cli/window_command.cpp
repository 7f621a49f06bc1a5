// Hands over to the window, which is a program of its own so that this one needs no Qt.
#include "app/cli/commands.h"
#include "core/base/error.h"
#include "core/base/installation.h"

#include <cstring>
#include <unistd.h>

namespace wg::cli {

int runWindow(std::vector<std::string> arguments) {
    std::string program = installationRoot() / "bin/warpglass-gui";
    if (!fs::exists(program)) {
        fail("This Warpglass was built without its window, which also draws the pictures. Print a "
             "session with \"warpglass report\", or copy it to a desktop that has the window.");
    }
    // Qt would abort with a page of text about plugins.
    if (!std::getenv("DISPLAY") && !std::getenv("WAYLAND_DISPLAY") &&
        !std::getenv("QT_QPA_PLATFORM")) {
        fail("There is no display to open the window on. Use \"warpglass record\" and \"warpglass "
             "report\" here, or copy the session to a desktop.");
    }
    std::vector<char*> pointers{program.data()};
    for (auto& argument : arguments) {
        pointers.push_back(argument.data());
    }
    pointers.push_back(nullptr);
    execv(program.c_str(), pointers.data());
    fail("Cannot run {}: {}.", program, std::strerror(errno));
}

} // namespace wg::cli
