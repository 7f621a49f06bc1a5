// With --progress, `warpglass record` and `analyze` tell the window or another recorder how they
// are doing through their standard error, in between the program's own output, so that the same
// works across any pipe.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace wg::progress {

/// It begins with ASCII's record separator, which programs do not print.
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
        char kind; ///< A Kind, or any other letter that the stream holds.
        std::string text;
    };

    /// `start` is what a message begins with.
    explicit Parser(std::string_view start = marker) : marker_(start) {}
    void add(std::string_view bytes) { pending_ += bytes; }

    /// Nothing until more has been added.
    std::optional<Piece> next() {
        if (pending_.empty()) {
            return std::nullopt;
        }
        const auto start = std::string_view(pending_).substr(0, marker_.size());
        if (marker_.starts_with(start)) {
            return takeMessage();
        }
        return takeOutput();
    }

private:
    /// Nothing while its line end has not arrived.
    std::optional<Piece> takeMessage() {
        const auto textStart = marker_.size() + 1;
        const auto end = pending_.find('\n', textStart);
        if (end == std::string::npos) {
            return std::nullopt;
        }
        Piece piece{.kind = pending_[marker_.size()],
                    .text = pending_.substr(textStart, end - textStart)};
        pending_.erase(0, end + 1);
        return piece;
    }

    /// Up to the next byte that may start a message.
    Piece takeOutput() {
        const auto end = pending_.find(marker_.front(), 1);
        Piece piece{.kind = Output, .text = pending_.substr(0, end)};
        pending_.erase(0, end);
        return piece;
    }

    std::string marker_, pending_;
};

} // namespace wg::progress
