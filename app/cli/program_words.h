#pragma once

#include <CLI/CLI.hpp>

namespace wg::cli {

/// Removes and returns the program's own words, which no parser of ours may touch. They begin after
/// "--", or else at the first word from `at` on that is neither an option of `command` nor an
/// option's value.
inline std::vector<std::string> takeProgram(const CLI::App& command,
                                            std::vector<std::string>& words, std::size_t at) {
    for (; at < words.size() && words[at] != "--" && words[at].starts_with('-'); ++at) {
        if (const auto* option = command.get_option_no_throw(words[at]);
            option && option->get_items_expected_min() > 0) {
            ++at;
        }
    }
    const auto first = words.begin() + static_cast<std::ptrdiff_t>(std::min(at, words.size()));
    std::vector program(first + (first != words.end() && *first == "--" ? 1 : 0), words.end());
    words.erase(first, words.end());
    return program;
}

} // namespace wg::cli
