#include "core/exchange/torch_frames.h"

#include "core/exchange/json_records.h"

namespace wg::chrome {
namespace {

/// PyTorch cuts the folders of sys.path off a path. So a library can only be told by its name, and
/// these are the ones that commonly stand between a program and its launches or its waits.
HostFrame::Owner ownerOfShortenedPath(std::string_view path) {
    constexpr std::array system{
        "torch",       "triton",     "numpy",      "abc",     "asyncio",
        "collections", "concurrent", "contextlib", "copy",    "enum",
        "functools",   "importlib",  "inspect",    "logging", "multiprocessing",
        "os",          "pickle",     "queue",      "runpy",   "selectors",
        "socket",      "subprocess", "threading",  "typing",  "typing_extensions",
        "warnings",    "weakref"};
    constexpr std::array packages{"accelerate",        "deepspeed", "diffusers",    "lightning",
                                  "pytorch_lightning", "timm",      "torchaudio",   "torchrec",
                                  "torchvision",       "tqdm",      "transformers", "PIL"};
    const std::string_view module = path.substr(0, path.find_first_of("/."));
    if (std::ranges::find(system, module) != system.end()) {
        return HostFrame::System;
    }
    if (std::ranges::find(packages, module) != packages.end()) {
        return HostFrame::Package;
    }
    return ownerOfHostFile(path);
}

} // namespace

HostFrame parseTorchFrame(std::string_view name) {
    HostFrame frame{.language = HostFrame::Python};
    const std::size_t close = name.rfind("): ");
    const std::size_t open = name.rfind('(', close);
    if (close == name.npos || open == name.npos) {
        // Without its object's address, all calls of a method are one frame.
        const std::size_t address = name.find(" at 0x");
        frame.function = name.substr(0, address);
        if (address != name.npos) {
            frame.function += '>';
        }
        return frame;
    }
    frame.function = name.substr(close + 3);
    frame.file = name.substr(0, open);
    frame.line = leadingNumber<int>(name.substr(open + 1));
    frame.owner = ownerOfShortenedPath(frame.file);
    return frame;
}

} // namespace wg::chrome
