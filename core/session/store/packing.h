// Columns of whole numbers as few bytes: each number takes as many bytes as it needs, and zstd
// compresses the columns. Chunks, their totals and tiles are all stored this way.
#pragma once

#include "core/session/sqlite.h"

#include <memory>
#include <span>
#include <string>
#include <vector>

namespace wg {

/// The difference of two numbers, and its inverse. They wrap around, so any values will do.
constexpr std::int64_t wrappingDifference(std::int64_t a, std::int64_t b) {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) - static_cast<std::uint64_t>(b));
}
constexpr std::int64_t wrappingSum(std::int64_t a, std::int64_t b) {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
}

/// Writes seven bits to a byte, the low ones first, with the sign as the lowest bit of all.
class ColumnWriter {
public:
    [[gnu::always_inline]] void put(std::int64_t number) {
        constexpr std::size_t longestNumber = 10;
        if (used_ + longestNumber > bytes_.size()) {
            bytes_.resize(2 * bytes_.size() + longestNumber);
        }
        char* out = bytes_.data() + used_;
        auto bits =
            static_cast<std::uint64_t>(number) << 1 ^ static_cast<std::uint64_t>(number >> 63);
        for (; bits >= 0x80; bits >>= 7) {
            *out++ = static_cast<char>(bits | 0x80);
        }
        *out++ = static_cast<char>(bits);
        used_ = out - bytes_.data();
    }

    /// For a column that changes little: stores the difference from the number before.
    void putChange(std::int64_t number) {
        put(wrappingDifference(number, previous_));
        previous_ = number;
    }

    std::string_view bytes() const { return {bytes_.data(), used_}; }

private:
    std::string bytes_;
    std::size_t used_ = 0;
    std::int64_t previous_ = 0;
};

/// Reads what a ColumnWriter wrote. Throws a sql::Failure at the end of its bytes.
class ColumnReader {
public:
    explicit ColumnReader(std::string_view bytes = {})
        : at_(bytes.data()), end_(bytes.data() + bytes.size()) {}

    [[gnu::always_inline]] std::int64_t take() {
        std::uint64_t bits = 0;
        for (int shift = 0; at_ != end_ && shift < 64; shift += 7) {
            const auto byte = static_cast<unsigned char>(*at_++);
            bits |= std::uint64_t{byte & 0x7FU} << shift;
            if (byte < 0x80) {
                return static_cast<std::int64_t>(bits >> 1 ^ (0 - (bits & 1)));
            }
        }
        throwCutShort();
    }

    std::int64_t takeChange() {
        previous_ = wrappingSum(previous_, take());
        return previous_;
    }

    std::string_view rest() const { return {at_, end_}; }

private:
    [[noreturn]] static void throwCutShort();

    const char* at_;
    const char* end_;
    std::int64_t previous_ = 0;
};

/// The columns as one blob with a checksum. It is never less than an eighth of their size, which
/// is what keeps a small hostile file from unpacking into gigabytes.
std::string packColumns(std::span<const ColumnWriter> columns);

/// The bytes of a blob that packColumns() made.
class UnpackedColumns {
public:
    /// Throws a sql::Failure unless it is sound, and has that many columns.
    UnpackedColumns(std::string_view blob, std::size_t columns);

    /// It must not outlive this.
    ColumnReader column(std::size_t index) const { return ColumnReader(columns_[index]); }

private:
    std::unique_ptr<char[]> bytes_;
    std::vector<std::string_view> columns_;
};

} // namespace wg
