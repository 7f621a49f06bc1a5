// The few places where ECMAScript's regular expressions and PCRE2's differ, and no option of
// PCRE2's settles it.
#pragma once

#include <string>
#include <string_view>

namespace wg {

/// The same pattern in PCRE2's syntax. A malformed one stays malformed, for PCRE2 to explain.
///
///     \h        h              An unknown escape is the letter itself.
///     \u2026    (?:…)          Names are UTF-8, and are matched as bytes.
///     float**   floa(?:t*)*    A second quantifier repeats the first, and is never possessive.
///     [:a:]     [\:a:]         A set, and no misplaced POSIX class.
std::string toPcreSyntax(std::string_view ecmaScript);

} // namespace wg
