#pragma once

#include <functional>
#include <string>

namespace wg {

/// A user's regular expression (ECMAScript), looked for anywhere in a kernel's name. An empty one
/// matches all.
class KernelPattern {
public:
    /// Throws an Error if it is no regular expression.
    explicit KernelPattern(const std::string& pattern);

    /// Tries the short name too, so that ^ and $ work on the name that the user sees.
    bool matches(const std::string& name) const;

private:
    std::function<bool(const std::string&)> search_;
};

} // namespace wg
