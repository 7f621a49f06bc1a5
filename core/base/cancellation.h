// Long work takes a std::stop_token, and checks it often enough to end within milliseconds.
#pragma once

#include <exception>
#include <stop_token>

namespace wg {

/// Unwinds work that nobody waits for any more. It is no failure, and is never shown.
struct Cancelled : std::exception {
    const char* what() const noexcept override { return "cancelled"; }
};

inline void throwIfCancelled(const std::stop_token& stop) {
    if (stop.stop_requested()) {
        throw Cancelled();
    }
}

} // namespace wg
