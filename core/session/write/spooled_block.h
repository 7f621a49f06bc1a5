// A few records as they lie in a spool. Each 64-bit word is stored as its difference from the same
// word of the record before, in as few bytes as that needs; a record starts with the lengths of its
// words. That takes a third of their room. It is looser than store/packing.h and checks nothing,
// but has no branch to mispredict, and is several times faster.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

namespace wg {

template <class Record>
class SpooledBlock {
public:
    explicit SpooledBlock(std::size_t mostRecords)
        : bytes_(mostRecords * (sizeof(Lengths) + sizeof(Record)) + slack, '\0') {}

    void add(const Record& record) {
        const auto words = std::bit_cast<Words>(record);
        char* const start = bytes_.data() + used_;
        char* out = start + sizeof(Lengths);
        Lengths lengths = 0;
#pragma GCC unroll 8
        for (std::size_t word = 0; word < wordCount; ++word) {
            const std::uint64_t change = words[word] - previous_[word];
            // The sign goes to the lowest bit, so that a small step back is a small number too.
            const std::uint64_t bits = change << 1 ^ (0 - (change >> 63));
            const auto length = static_cast<Lengths>(std::bit_width(bits) + 7) / 8;
            std::memcpy(out, &bits, sizeof bits);
            out += length;
            lengths |= length << lengthBits * word;
        }
        std::memcpy(start, &lengths, sizeof lengths);
        previous_ = words;
        used_ = out - bytes_.data();
    }

    std::string_view bytes() const { return {bytes_.data(), used_ + slack}; }

    /// `bytes` are what bytes() gave.
    static void unpack(std::string_view bytes, std::vector<Record>& records) {
        Words words{};
        for (const char* in = bytes.data(); in < bytes.data() + bytes.size() - slack;) {
            Lengths lengths = 0;
            std::memcpy(&lengths, in, sizeof lengths);
            in += sizeof lengths;
#pragma GCC unroll 8
            for (std::size_t word = 0; word < wordCount; ++word) {
                const Lengths length = lengths >> lengthBits * word & ((1U << lengthBits) - 1);
                std::uint64_t bits = 0;
                std::memcpy(&bits, in, sizeof bits);
                bits &= lowBytes[length];
                in += length;
                words[word] += bits >> 1 ^ (0 - (bits & 1));
            }
            records.push_back(std::bit_cast<Record>(words));
        }
    }

private:
    static constexpr std::size_t wordCount = sizeof(Record) / sizeof(std::uint64_t);
    using Words = std::array<std::uint64_t, wordCount>;
    using Lengths = std::uint32_t;
    static constexpr std::size_t lengthBits = 4;
    static_assert(std::has_unique_object_representations_v<Record>);
    static_assert(wordCount * lengthBits <= 8 * sizeof(Lengths));
    static_assert(std::endian::native == std::endian::little);

    /// Every word is written and read whole, so the last may reach past the end by this much.
    static constexpr std::size_t slack = sizeof(std::uint64_t);
    /// By length.
    static constexpr std::array<std::uint64_t, 9> lowBytes{
        0,          0xFF,         0xFFFF,         0xFFFFFF,
        0xFFFFFFFF, 0xFFFFFFFFFF, 0xFFFFFFFFFFFF, 0xFFFFFFFFFFFFFF,
        UINT64_MAX};

    std::string bytes_;
    std::size_t used_ = 0;
    Words previous_{};
};

} // namespace wg
