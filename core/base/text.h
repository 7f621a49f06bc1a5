// How figures and names are written for people, the same in the window and in reports.
#pragma once

#include "core/base/vocabulary.h"

#include <string>
#include <string_view>
#include <vector>

namespace wg {

std::string formatTime(double nanoseconds);    ///< "12.3 µs"
std::string formatDate(Nanoseconds since1970); ///< "2026-01-31T12:00:00Z"
std::string formatBytes(double bytes);         ///< "4 MiB"
std::string formatRate(double bytesPerSecond); ///< "12.3 GB/s"
std::string formatCount(std::uint64_t count);  ///< "1,048,576"
std::string
formatNumber(double value); ///< Three significant digits, and every digit before the point.
std::string formatPercent(double fraction); ///< "12.5%"
std::string formatDim(Dim3 dim);            ///< "32×8", without trailing ones.
std::string counted(std::uint64_t count, std::string_view singular,
                    std::string_view plural = {}); ///< "2 launches"

/// `numerator / denominator`, or 0 when there is nothing to divide by.
constexpr double ratio(double numerator, double denominator) {
    return denominator == 0 ? 0 : numerator / denominator;
}

/// The C++ name of a symbol, or the symbol itself when it is not mangled or its name would pass 256
/// KiB.
std::string demangle(const std::string& symbol);

/// A demangled name without its return type and parameters, and with long template arguments
/// folded.
std::string shortName(std::string_view demangled);

/// The text with control characters made visible, so that it cannot drive a terminal.
std::string printable(std::string_view text);

/// The words as one command line that a POSIX shell splits into the same words.
std::string shellJoin(const std::vector<std::string>& words);

/// The lines of a text file, without a byte-order mark or line ends.
std::vector<std::string_view> splitLines(std::string_view text);

std::vector<std::string_view> split(std::string_view text, char separator);
std::string_view trim(std::string_view text);
std::string join(const std::vector<std::string>& parts, std::string_view separator);

/// Up to `limit` of the candidates that look most like `name`, the best first.
std::vector<std::string> similarNames(std::string_view name,
                                      const std::vector<std::string>& candidates,
                                      std::size_t limit = 3);

} // namespace wg
