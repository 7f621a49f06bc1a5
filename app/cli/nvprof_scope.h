// The launches that nvprof's --kernels and --devices choose, for the events and metrics that follow
// them.
#pragma once

#include "core/session/trace.h"

#include <set>
#include <string>

namespace wg::cli {

struct NvprofScope {
    /// NAME, or CONTEXT:STREAM:NAME:INVOCATION. Each part is a regular expression.
    std::string kernels;
    std::set<int> devices; ///< Empty for all.

    /// Throws if `kernels` is malformed.
    void check() const;
    std::set<LaunchId> launchesIn(const Trace& trace) const;
};

} // namespace wg::cli
