// Regular expressions, in ECMAScript's syntax and matched by PCRE2.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wg {

/// Works on bytes, so a text may have any length and any encoding. Copies are cheap, and threads
/// may share one. Matching throws an Error if a pattern backtracks without end.
class Pattern {
public:
    /// Throws an Error if it is no regular expression. `role` is what messages call it.
    explicit Pattern(std::string_view expression, std::string_view role = "pattern");

    bool isFoundIn(std::string_view text) const;

    /// The matches that do not overlap, from left to right, as parts of `text`.
    std::vector<std::string_view> findAll(std::string_view text) const;

    /// In `replacement`, $& stands for the match.
    std::string replaceAll(std::string_view text, std::string_view replacement) const;

private:
    struct Compiled;
    struct Span {
        std::size_t begin = 0;
        std::size_t end = 0;
    };
    std::optional<Span> find(std::string_view text, std::size_t from) const;

    std::shared_ptr<const Compiled> compiled_;
};

/// A user's pattern, looked for anywhere in a kernel's name. An empty one matches all.
class KernelPattern {
public:
    /// Throws an Error if it is no regular expression.
    explicit KernelPattern(const std::string& pattern);

    /// Tries the short name too, so that ^ and $ work on the name that the user sees.
    bool matches(const std::string& name) const;

private:
    Pattern pattern_;
};

} // namespace wg
