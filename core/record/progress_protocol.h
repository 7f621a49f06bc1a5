// With --progress, `warpglass record` and `analyze` tell the window or another recorder how they
// are doing through their standard error, in between the program's own output, so that the same
// works across any pipe.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace wg::progress {

inline constexpr std::string_view marker = "\x1e"
                                           "warpglass:";

enum Kind : char {
    Output = 0, ///< No message, but what came between two.
    Step = 'S', ///< "STEP STEPS TEXT"
    Warning = 'W',
    Failure = 'F',
};

/// The marker, the kind, a text without a line end, and a line end.
inline std::string message(Kind kind, std::string_view text) {
    return std::string(marker) + static_cast<char>(kind) + std::string(text) + '\n';
}

/// Takes a stream apart again, however it is cut into pieces.
class Parser {
public:
    struct Piece {
        char kind;
        std::string text;
    };

    explicit Parser(std::string_view start = marker) : marker_(start) {}
    void add(std::string_view bytes) { pending_ += bytes; }

    /// Nothing until more has been added.
    std::optional<Piece> next() {
        if (pending_.empty()) {
            return std::nullopt;
        }
        const bool mayBeMessage =
            marker_.starts_with(std::string_view(pending_).substr(0, marker_.size()));
        const auto end = mayBeMessage ? pending_.find('\n', marker_.size() + 1)
                                      : pending_.find(marker_.front(), 1);
        if (mayBeMessage && end == std::string::npos) {
            return std::nullopt;
        }
        Piece piece = mayBeMessage
                          ? Piece{pending_[marker_.size()],
                                  pending_.substr(marker_.size() + 1, end - marker_.size() - 1)}
                          : Piece{Output, pending_.substr(0, end)};
        pending_.erase(0, mayBeMessage ? end + 1 : end);
        return piece;
    }

private:
    std::string marker_, pending_;
};

} // namespace wg::progress
