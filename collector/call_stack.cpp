#include "collector/call_stack.h"

#include <array>
#include <charconv>
#include <dlfcn.h>
#include <filesystem>
#include <link.h>
#include <map>
#include <unwind.h>
#include <vector>

namespace wg::collector {
namespace {

constexpr std::size_t deepestStack = 96;

struct Frame {
    std::string file; ///< Empty for one that is left out.
    std::uintptr_t offset = 0;
};

Frame locate(std::uintptr_t address) {
    Dl_info found{};
    link_map* object = nullptr;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the unwinder gives addresses as integers
    if (dladdr1(reinterpret_cast<void*>(address), &found, reinterpret_cast<void**>(&object),
                RTLD_DL_LINKMAP) == 0) {
        return {};
    }
    const std::filesystem::path path = *object->l_name == '\0' ? "/proc/self/exe" : object->l_name;
    for (const char* ours : {"libwarpglass", "libcuda.", "libcupti.", "libnvperf", "libsanitizer",
                             "libc.", "libpthread."}) {
        if (path.filename().string().starts_with(ours)) {
            return {};
        }
    }
    std::error_code ignored;
    return {std::filesystem::canonical(path, ignored), address - object->l_addr};
}

std::vector<const Frame*> frames() {
    std::vector<std::uintptr_t> addresses;
    _Unwind_Backtrace(
        [](_Unwind_Context* frame, void* result) {
            auto& list = *static_cast<std::vector<std::uintptr_t>*>(result);
            list.push_back(_Unwind_GetIP(frame) - 1); // within the call, not after it
            return list.size() < deepestStack ? _URC_NO_REASON : _URC_END_OF_STACK;
        },
        &addresses);
    // dladdr searches a whole symbol table. The cache is never freed, because exit handlers still
    // launch.
    thread_local auto& known = *new std::map<std::uintptr_t, Frame>;
    std::vector<const Frame*> kept;
    for (const auto address : addresses) {
        const auto [frame, isNew] = known.try_emplace(address);
        if (isNew) {
            frame->second = locate(address);
        }
        if (!frame->second.file.empty()) {
            kept.push_back(&frame->second);
        }
    }
    return kept;
}

} // namespace

std::string callStack() {
    std::string text;
    for (const Frame* frame : frames()) {
        std::array<char, 16> digits{};
        text.append(digits.data(),
                    std::to_chars(digits.begin(), digits.end(), frame->offset, 16).ptr);
        text += ' ' + frame->file + '\n';
    }
    return text;
}

std::string callingModule() {
    for (const Frame* frame : frames()) {
        if (frame->file.find("/libcudart.") == std::string::npos) {
            return frame->file;
        }
    }
    return {};
}

} // namespace wg::collector
