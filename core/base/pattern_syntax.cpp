#include "core/base/pattern_syntax.h"

#include "core/base/text.h"

#include <cctype>
#include <charconv>
#include <optional>
#include <vector>

namespace wg {
namespace {

bool isOneOf(char c, std::string_view characters) {
    return characters.find(c) != std::string_view::npos;
}

/// The number that the first `digits` characters spell in hexadecimal, if they do.
std::optional<char32_t> leadingHex(std::string_view text, std::size_t digits) {
    if (text.size() < digits) {
        return std::nullopt;
    }
    std::uint32_t value = 0;
    const char* end = text.data() + digits;
    if (std::from_chars(text.data(), end, value, 16).ptr != end) {
        return std::nullopt;
    }
    return value;
}

/// Reads a pattern once from left to right, and remembers where the latest atom (a character, a
/// set or a group) starts in the result, since that is what a quantifier repeats.
class Translator {
public:
    explicit Translator(std::string_view pattern) : rest_(pattern) {}

    std::string translate() {
        while (!rest_.empty()) {
            if (const std::size_t length = quantifierLength(); length > 0) {
                copyQuantifier(length);
            } else {
                copyAtom();
            }
        }
        return result_;
    }

private:
    void copy(std::size_t length) {
        const std::string_view piece = rest_.substr(0, length);
        result_ += piece;
        rest_.remove_prefix(piece.size());
    }

    /// Of the *, +, ? or {1,2} that comes next; 0 if something else does.
    std::size_t quantifierLength() const {
        if (isOneOf(rest_.front(), "*+?")) {
            return 1;
        }
        if (rest_.front() != '{') {
            return 0;
        }
        const std::size_t end = rest_.find_first_not_of("0123456789,", 1);
        const bool isCount = end != std::string_view::npos && end > 1 && rest_[end] == '}';
        if (isCount) {
            return end + 1;
        }
        return 0;
    }

    void copyQuantifier(std::size_t length) {
        if (atomIsRepeated_) {
            result_.insert(atomStart_, "(?:");
            result_ += ')';
        }
        copy(length);
        if (rest_.starts_with('?')) {
            copy(1); // the lazy form
        }
        atomIsRepeated_ = true;
    }

    void copyAtom() {
        atomStart_ = result_.size();
        atomIsRepeated_ = false;
        switch (rest_.front()) {
        case '\\': copyEscape(Context::Outside); break;
        case '[': copySet(); break;
        case '(': openGroup(); break;
        case ')': closeGroup(); break;
        default: copy(1);
        }
    }

    void openGroup() {
        groupStarts_.push_back(result_.size());
        copy(1);
        if (rest_.starts_with('?')) {
            copy(1); // the kind of the group follows, as in (?:
        }
    }

    void closeGroup() {
        if (!groupStarts_.empty()) {
            atomStart_ = groupStarts_.back();
            groupStarts_.pop_back();
        }
        copy(1);
    }

    void copySet() {
        copy(1);
        if (!rest_.empty() && isOneOf(rest_.front(), ":.=")) {
            result_ += '\\';
        }
        while (!rest_.empty() && rest_.front() != ']') {
            if (rest_.front() == '\\') {
                copyEscape(Context::InSet);
            } else if (rest_.starts_with("[:")) {
                copyNamedClass();
            } else {
                copy(1);
            }
        }
        copy(1);
    }

    /// As in [[:alpha:]]. C++ adds the names d, s and w to those of POSIX.
    void copyNamedClass() {
        const std::size_t end = rest_.find(":]", 2);
        if (end == std::string_view::npos) {
            copy(1);
            return;
        }
        const std::string_view name = rest_.substr(2, end - 2);
        if (name == "d" || name == "s" || name == "w") {
            result_.append("\\").append(name);
        } else {
            result_.append("[:").append(name).append(":]");
        }
        rest_.remove_prefix(end + 2);
    }

    enum class Context { Outside, InSet };

    void copyEscape(Context context) {
        constexpr std::string_view sharedLetters = "bBdDfnrsStwW";
        const char letter = rest_.size() > 1 ? rest_[1] : '\0';
        if (letter == 'u') {
            copyCodePoint(context);
        } else if (letter == 'x') {
            copy(2);
            if (leadingHex(rest_, 2)) {
                copy(2);
            }
        } else if (letter == 'c') {
            copy(3);
        } else if (letter == 'v') {
            result_ += "\\x0b"; // PCRE2's \v is any vertical space
            rest_.remove_prefix(2);
        } else if (std::isalpha(static_cast<unsigned char>(letter)) != 0 &&
                   !isOneOf(letter, sharedLetters)) {
            rest_.remove_prefix(1);
            copy(1);
        } else {
            copy(2);
        }
    }

    void copyCodePoint(Context context) {
        constexpr std::size_t digits = 4;
        constexpr char32_t lastAscii = 0x7F;
        const auto codePoint = leadingHex(rest_.substr(2), digits);
        if (!codePoint) {
            copy(2);
        } else if (*codePoint <= lastAscii) {
            copy(2 + digits);
        } else {
            const std::string bytes = encodeUtf8(*codePoint);
            if (context == Context::InSet) {
                result_ += bytes;
            } else {
                result_ += "(?:" + bytes + ")"; // so that a quantifier repeats all of them
            }
            rest_.remove_prefix(2 + digits);
        }
    }

    std::string_view rest_;
    std::string result_;
    std::vector<std::size_t> groupStarts_; ///< Of the groups that are open, in `result_`.
    std::size_t atomStart_ = 0;
    bool atomIsRepeated_ = false;
};

} // namespace

std::string toPcreSyntax(std::string_view ecmaScript) {
    return Translator(ecmaScript).translate();
}

} // namespace wg
