// Symbols into C++ names.
#include "core/base/text.h"

#include <csetjmp>

/// GCC's demangler, in the form that hands its output over in pieces and allocates nothing. A
/// symbol of 200 bytes can stand for gigabytes, and __cxa_demangle() cannot be stopped.
extern "C" int __gcclibcxx_demangle_callback(const char* symbol,
                                             void (*take)(const char*, std::size_t, void*),
                                             void* data);

namespace wg {
namespace {

struct Output {
    std::string name;
    std::jmp_buf tooLong;
};

/// Leaves the demangler by a jump, since it is C and an exception cannot pass through it.
void take(const char* piece, std::size_t size, void* data) {
    constexpr std::size_t longest = 256 << 10;
    auto& output = *static_cast<Output*>(data);
    output.name.append(piece, size);
    if (output.name.size() > longest) {
        std::longjmp(output.tooLong, 1);
    }
}

bool demangleInto(Output& output, const char* symbol) {
    if (setjmp(output.tooLong) != 0) {
        return false;
    }
    return __gcclibcxx_demangle_callback(symbol, take, &output) == 0;
}

} // namespace

std::string demangle(const std::string& symbol) {
    Output output;
    const bool isMangled = symbol.starts_with("_Z"); // or else "f" would become "float"
    if (isMangled && demangleInto(output, symbol.c_str())) {
        return plainName(output.name);
    }
    return plainName(symbol);
}

std::string plainName(std::string_view demangled) {
    constexpr std::string_view tagStart = "[abi:";
    std::string name;
    for (auto tag = demangled.find(tagStart); tag != std::string_view::npos;
         tag = demangled.find(tagStart)) {
        const auto tagEnd = demangled.find(']', tag);
        if (tagEnd == std::string_view::npos) {
            break;
        }
        name += demangled.substr(0, tag);
        demangled.remove_prefix(tagEnd + 1);
    }
    name += demangled;
    // Numba's spelling of Python's <locals>, the scope of a function within a function.
    return replaced(name, "::_3clocals_3e::", "::");
}

} // namespace wg
