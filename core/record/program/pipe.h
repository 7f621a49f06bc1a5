// A pipe whose ends no started program inherits.
#pragma once

#include "core/base/error.h"
#include "core/base/file_descriptor.h"

#include <array>
#include <cerrno>
#include <cstring>
#include <fcntl.h>
#include <string_view>

namespace wg {

struct Pipe {
    FileDescriptor readEnd{-1}, writeEnd{-1};
};

/// `purpose` completes the error "Cannot ...".
inline Pipe makePipe(std::string_view purpose) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) {
        fail("Cannot {}: {}.", purpose, std::strerror(errno));
    }
    return {.readEnd = FileDescriptor(ends[0]), .writeEnd = FileDescriptor(ends[1])};
}

} // namespace wg
