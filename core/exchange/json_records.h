// Streams a JSON file whose bulk is a list of small objects, in memory that does not follow its
// size.
#pragma once

#include "core/exchange/gzip_file.h"

#include <charconv>
#include <functional>
#include <vector>

namespace wg {

/// The number that a text starts with.
template <class Number>
Number leadingNumber(std::string_view text, Number otherwise = 0) {
    Number number = otherwise;
    std::from_chars(text.data(), text.data() + text.size(), number);
    return number;
}

/// The numbers and texts in one object at any depth, by their own keys. A list of them has its key
/// for each, but for PyTorch's "Input Dims", whose nesting matters: that is one text, "[[2, 3],
/// []]".
class JsonRecord {
public:
    /// The n-th value with this key, or nothing. A number is as it was written.
    std::string_view text(std::string_view key, int n = 0) const {
        for (const auto& field : fields_) {
            if (field.key.size != key.size() || view(field.key) != key) {
                continue;
            }
            if (n == 0) {
                return view(field.value);
            }
            --n;
        }
        return {};
    }

    template <class Number = std::int64_t>
    Number number(std::string_view key, int n = 0, Number otherwise = 0) const {
        return leadingNumber(text(key, n), otherwise);
    }

    // These are for the parser. A record is used again and again, so it soon stops allocating.
    void setKey(std::string_view key) { key_ = keep(key); }
    void add(std::string_view value) { fields_.push_back({key_, keep(value)}); }
    std::size_t bytes() const { return bytes_.size() + fields_.size() * sizeof(Field); }
    void clear() {
        bytes_.clear();
        fields_.clear();
        key_ = {};
    }

private:
    /// Of `bytes_`, which may move as it grows.
    struct Piece {
        std::uint32_t offset = 0, size = 0;
    };
    struct Field {
        Piece key, value;
    };
    std::string_view view(Piece piece) const { return {bytes_.data() + piece.offset, piece.size}; }
    Piece keep(std::string_view text) {
        bytes_.append(text);
        return {static_cast<std::uint32_t>(bytes_.size() - text.size()),
                static_cast<std::uint32_t>(text.size())};
    }

    std::string bytes_;
    std::vector<Field> fields_;
    Piece key_;
};

/// `section` is a key of the outermost object, or empty if the file is one list. `own` has the
/// values directly in the object, and `inner` those in objects within it. A section that is a plain
/// value is in `own`, under its key.
using JsonVisitor =
    std::function<void(std::string_view section, const JsonRecord& own, const JsonRecord& inner)>;

/// Visits each section, or each of its objects if it is a list. Returns what is wrong where it had
/// to stop, or nothing. Throws past 64 levels of nesting, or 16 MiB in one object.
std::string readJsonRecords(GzipFile& file, const JsonVisitor& visit);

} // namespace wg
