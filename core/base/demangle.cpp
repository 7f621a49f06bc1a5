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

void take(const char* piece, std::size_t size, void* data) {
    constexpr std::size_t longest = 256 << 10;
    auto& output = *static_cast<Output*>(data);
    if (output.name.append(piece, size).size() > longest) {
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
    // Without that start, "f" would become "float".
    return symbol.starts_with("_Z") && demangleInto(output, symbol.c_str()) ? output.name : symbol;
}

} // namespace wg
