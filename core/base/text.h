// How figures and names are written for people, the same in the window and in reports.
#pragma once

#include "core/base/vocabulary.h"

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace wg {

std::string formatTime(double nanoseconds);    ///< "12.3 µs"
std::string formatDate(Nanoseconds since1970); ///< "2026-01-31T12:00:00Z"
std::string formatBytes(double bytes);         ///< "4 MiB"
std::string formatRate(double bytesPerSecond); ///< "12.3 GB/s"
std::string formatCount(std::uint64_t count);  ///< "1,048,576"
std::string formatPercent(double fraction);    ///< "12.5%"
std::string formatDim(Dim3 dim);               ///< "32×8", without trailing ones.

/// Three significant digits, and every digit before the point.
std::string formatNumber(double value);

/// "2 launches". Without a `plural`, that is the singular and an s.
std::string counted(std::uint64_t count, std::string_view singular, std::string_view plural = {});

/// `numerator / denominator`, or 0 when there is nothing to divide by.
constexpr double ratio(double numerator, double denominator) {
    return denominator == 0 ? 0 : numerator / denominator;
}

/// The C++ name of a symbol, or the symbol itself when it is not mangled or its name would pass 256
/// KiB. Either way it is a plainName().
std::string demangle(const std::string& symbol);

/// Without what a compiler adds to a name for its own use, such as Numba's [abi:v1][abi:cw51cX].
std::string plainName(std::string_view demangled);

/// A demangled name without its return type and parameters, and with long template arguments
/// folded.
std::string shortName(std::string_view demangled);

/// Any bytes as valid UTF-8. What is UTF-8 already stays; any other byte is read as Latin-1.
std::string validUtf8(std::string_view bytes);

/// The one to three bytes of a character up to U+FFFF.
std::string encodeUtf8(char32_t codePoint);

/// The longest start of the text that fits in `bytes` and cuts no character in two.
std::string_view firstBytes(std::string_view text, std::size_t bytes);

/// How many characters a text in UTF-8 has.
std::size_t characterCount(std::string_view text);

/// The text as valid UTF-8 with control characters made visible, so that it cannot drive a terminal
/// and is allowed in XML.
std::string printable(std::string_view text);

/// The words as one command line that a POSIX shell splits into the same words.
std::string shellJoin(const std::vector<std::string>& words);

/// The lines of a text file, without a byte-order mark or line ends.
std::vector<std::string_view> splitLines(std::string_view text);

/// Empty parts are kept, so there is always at least one.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string_view trim(std::string_view text);
std::string join(const std::vector<std::string>& parts, std::string_view separator);

/// With each `part`, which must not be empty, replaced.
std::string replaced(std::string_view text, std::string_view part, std::string_view replacement);

/// Changes only the letters of ASCII.
std::string lowerCase(std::string_view text);

/// Up to `limit` of the candidates that look most like `name`, the best first.
std::vector<std::string> similarNames(std::string_view name,
                                      const std::vector<std::string>& candidates,
                                      std::size_t limit = 3);

} // namespace wg
