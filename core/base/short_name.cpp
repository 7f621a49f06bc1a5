// A kernel's name cut down to what fits in a table: a library's can run to pages.
#include "core/base/text.h"

#include <algorithm>
#include <cctype>

namespace wg {
namespace {

constexpr std::size_t consideredBytes = 1 << 16; ///< Bounds the work on a hostile name.
constexpr std::size_t readableBytes = 60;        ///< Past this, template arguments are folded.
constexpr std::size_t longestBytes = 84;         ///< Past this, a name without any is cut.
constexpr std::size_t tellingBytes = 40;         ///< For the arguments that a folded name keeps.
constexpr int deepestKeptLevel = 2;

/// Drops a list in parentheses at the end, which may have further ones in it.
void removeParameters(std::string& name) {
    if (!name.ends_with(')')) {
        return;
    }
    int level = 0;
    for (auto at = name.size() - 1; at > 0; --at) {
        if (name[at] == ')') {
            ++level;
        } else if (name[at] == '(') {
            --level;
        }
        if (level == 0) {
            name.resize(at);
            return;
        }
    }
}

/// Puts … for what lies deeper than `depth` levels of template brackets.
std::string foldTemplates(std::string_view name, int depth) {
    std::string folded;
    int level = 0;
    for (const char c : name) {
        if (c == '>' && level > 0) {
            --level;
        }
        if (level <= depth) {
            folded += c;
        }
        if (c == '<') {
            if (level == depth) {
                folded += "…";
            }
            ++level;
        }
    }
    return folded;
}

bool isInWord(unsigned char c) {
    return std::isalnum(c) != 0 || c == '_';
}

/// Numbers, plain types, and the wrappers that all of PyTorch's kernels share.
bool isDull(const std::string& word) {
    constexpr std::string_view dull =
        " array bool char const double float int lambda long operator short signed true false "
        "tuple unsigned void TensorIterator TensorIteratorBase func_wrapper_t gpu_kernel_impl "
        "gpu_kernel_impl_nocast TensorListMetadata ";
    return word.empty() || std::isdigit(static_cast<unsigned char>(word.front())) != 0 ||
           dull.find(' ' + word + ' ') != std::string_view::npos;
}

/// The first names among a template's arguments that are no scope and not dull, each followed by a
/// comma. In a library's kernels they say what is computed.
std::string tellingArguments(std::string_view name) {
    std::string kept;
    std::string_view rest = name.substr(std::min(name.find('<'), name.size()));
    while (!rest.empty()) {
        const std::string word(rest.begin(), std::ranges::find_if_not(rest, isInWord));
        rest.remove_prefix(std::max<std::size_t>(word.size(), 1));
        const bool isScope = rest.starts_with("::");
        if (isScope || isDull(word) || kept.find(word) != std::string::npos) {
            continue;
        }
        if (kept.size() + word.size() > tellingBytes) {
            break;
        }
        kept += word + ", ";
    }
    return kept;
}

/// Folds the deepest levels first, and no more of them than it has to.
std::string foldUntilReadable(std::string name) {
    const std::string telling = tellingArguments(name);
    for (int depth = deepestKeptLevel; depth >= 0 && name.size() > readableBytes; --depth) {
        name = foldTemplates(name, depth);
    }
    const auto fold = name.find("<…>");
    const bool lostAllArguments = fold != std::string::npos && fold == name.find('<');
    if (lostAllArguments) {
        name.insert(fold + 1, telling);
    }
    return name;
}

/// CUB and Thrust name a scope after their version and the chip, as in "cub::CUB_300001_SM_900::".
void removeVersionScopes(std::string& name) {
    constexpr std::string_view separator = "::";
    for (auto chip = name.find("_SM_"); chip != std::string::npos; chip = name.find("_SM_", chip)) {
        const auto start = name.rfind(separator, chip), end = name.find(separator, chip);
        const std::string_view scope = start == std::string::npos || end == std::string::npos
                                           ? std::string_view()
                                           : std::string_view(name).substr(start, end - start);
        if (scope.starts_with("::CUB_") || scope.starts_with("::THRUST_")) {
            name.erase(start, end - start);
            chip = start;
        } else {
            ++chip;
        }
    }
}

/// As cuBLAS writes "void" for some of its kernels.
void removeConditionalReturnType(std::string& name) {
    constexpr std::string_view end = ">::type ";
    if (const auto at = name.find(end);
        name.starts_with("std::enable_if<") && at != std::string::npos) {
        name.erase(0, at + end.size());
    }
}

} // namespace

std::string shortName(std::string_view demangled) {
    constexpr std::string_view returnType = "void ";
    std::string name = plainName(demangled.substr(0, consideredBytes));
    name = replaced(name, "(anonymous namespace)::", "");
    if (name.starts_with(returnType)) {
        name.erase(0, returnType.size());
    }
    removeConditionalReturnType(name);
    removeParameters(name);
    removeVersionScopes(name);
    if (name.size() > readableBytes) {
        name = foldUntilReadable(std::move(name));
    }
    const bool argumentsShow = std::min(name.find('<'), name.find("…")) < longestBytes;
    if (name.size() > longestBytes && !argumentsShow) {
        return std::string(firstBytes(name, longestBytes)) + "…";
    }
    return name;
}

} // namespace wg
