#include "core/record/host/python_hook.h"

#include "core/capture/host_records.h"

namespace wg {

void addPythonHook(Environment& environment, const fs::path& runFolder) {
    constexpr std::string_view script =
#include <sitecustomize.inc>
        ;
    const fs::path folder = fs::absolute(runFolder / capture::pythonFolder).lexically_normal();
    if (folder.string().find(':') != std::string::npos) {
        return;
    }
    fs::create_directory(folder);
    writeFile(folder / "sitecustomize.py", script);
    std::string& path = environment["PYTHONPATH"];
    // An empty entry would stand for the current folder.
    path = path.empty() ? folder.string() : folder.string() + ":" + path;
}

} // namespace wg
