// Room for data that is too large to keep in a program's memory while a session is written.
#pragma once

#include "core/base/files.h"

#include <atomic>
#include <cstdint>

namespace wg {

/// A file without a name, so that it is gone however the program ends. Any thread may use it.
class Spool {
public:
    /// Beside that file, where the session will need room anyway. With an empty path it is in
    /// memory, and nothing is written to any disk.
    explicit Spool(fs::path beside);
    Spool(const Spool&) = delete;
    Spool& operator=(const Spool&) = delete;
    ~Spool();

    struct Extent {
        std::int64_t offset = 0;
        std::size_t size = 0;
    };
    Extent append(std::string_view bytes);
    std::string read(Extent extent) const;

private:
    [[noreturn]] void failWithCause() const;

    fs::path beside_;
    int file_ = -1;
    std::atomic<std::int64_t> size_ = 0;
};

} // namespace wg
