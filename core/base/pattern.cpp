#include "core/base/pattern.h"

#include "core/base/error.h"
#include "core/base/pattern_syntax.h"
#include "core/base/text.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <array>
#include <new>

namespace wg {
namespace {

constexpr std::uint32_t ecmaScriptOptions =
    PCRE2_ALT_BSUX |            // \u0041 is A
    PCRE2_ALLOW_EMPTY_CLASS |   // [] matches nothing, and [^] anything
    PCRE2_DOLLAR_ENDONLY |      // $ does not match before a final line end
    PCRE2_MATCH_UNSET_BACKREF | // a reference to a group that took no part matches nothing
    PCRE2_NEVER_UTF;

/// Bounds on backtracking: about a second, and many times what the longest name needs.
constexpr std::uint32_t mostSteps = 30'000'000;
constexpr std::uint32_t mostHeapKibibytes = 256 << 10;

template <class Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

/// PCRE2's constructors return null only for want of memory.
template <class Object>
Owned<Object> own(Object* object, void (*release)(Object*)) {
    if (!object) {
        throw std::bad_alloc();
    }
    return {object, release};
}

PCRE2_SPTR bytesOf(std::string_view text) {
    return reinterpret_cast<PCRE2_SPTR>(text.empty() ? "" : text.data());
}

std::string explain(int error) {
    std::array<PCRE2_UCHAR, 256> message{};
    pcre2_get_error_message(error, message.data(), message.size());
    return reinterpret_cast<const char*>(message.data());
}

Owned<pcre2_code> compile(std::string_view expression, const std::string& description) {
    const auto context = own(pcre2_compile_context_create(nullptr), pcre2_compile_context_free);
    pcre2_set_newline(context.get(), PCRE2_NEWLINE_ANYCRLF); // a dot matches neither CR nor LF
    const std::string translated = toPcreSyntax(expression);
    int error = 0;
    PCRE2_SIZE offset = 0;
    pcre2_code* code = pcre2_compile(bytesOf(translated), translated.size(), ecmaScriptOptions,
                                     &error, &offset, context.get());
    if (!code) {
        fail("{} is not a regular expression: {}. To match one of ()[]{{}}*+?.|^$\\ itself, put a "
             "backslash before it.",
             description, explain(error));
    }
    return {code, pcre2_code_free};
}

} // namespace

struct Pattern::Compiled {
    Compiled(std::string_view expression, std::string_view role)
        : description(fmt::format("The {} \"{}\"", role, expression)),
          code(compile(expression, description)),
          limits(own(pcre2_match_context_create(nullptr), pcre2_match_context_free)) {
        pcre2_set_match_limit(limits.get(), mostSteps);
        pcre2_set_heap_limit(limits.get(), mostHeapKibibytes);
    }

    std::string description;
    Owned<pcre2_code> code;
    Owned<pcre2_match_context> limits;
};

Pattern::Pattern(std::string_view expression, std::string_view role)
    : compiled_(std::make_shared<const Compiled>(expression, role)) {}

std::optional<Pattern::Span> Pattern::find(std::string_view text, std::size_t from) const {
    const auto match = own(pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
    const int result = pcre2_match(compiled_->code.get(), bytesOf(text), text.size(), from, 0,
                                   match.get(), compiled_->limits.get());
    if (result == PCRE2_ERROR_NOMATCH) {
        return std::nullopt;
    }
    if (result == PCRE2_ERROR_NOMEMORY) {
        throw std::bad_alloc();
    }
    if (result < 0) {
        fail("{} takes too long to match ({}). Write it with fewer repeats within repeats.",
             compiled_->description, explain(result));
    }
    const PCRE2_SIZE* offsets = pcre2_get_ovector_pointer(match.get());
    return Span{.begin = offsets[0], .end = offsets[1]};
}

bool Pattern::isFoundIn(std::string_view text) const {
    return find(text, 0).has_value();
}

std::vector<std::string_view> Pattern::findAll(std::string_view text) const {
    std::vector<std::string_view> matches;
    std::size_t from = 0;
    while (from <= text.size()) {
        const auto match = find(text, from);
        if (!match) {
            break;
        }
        matches.push_back(text.substr(match->begin, match->end - match->begin));
        from = std::max(match->end, match->begin + 1); // past an empty match too
    }
    return matches;
}

std::string Pattern::replaceAll(std::string_view text, std::string_view replacement) const {
    std::string result;
    const char* copiedUpTo = text.data();
    for (const std::string_view match : findAll(text)) {
        result.append(copiedUpTo, match.data());
        result += replaced(replacement, "$&", match);
        copiedUpTo = match.data() + match.size();
    }
    return result.append(copiedUpTo, text.data() + text.size());
}

KernelPattern::KernelPattern(const std::string& pattern) : pattern_(pattern, "kernel filter") {}

bool KernelPattern::matches(const std::string& name) const {
    return pattern_.isFoundIn(name) || pattern_.isFoundIn(shortName(name));
}

} // namespace wg
