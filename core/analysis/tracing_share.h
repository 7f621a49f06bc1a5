// What a reader of a verdict or a comparison must know about the way that a run was traced.
#pragma once

#include "core/analysis/analysis.h"

namespace wg {

/// From this share of the time on, the tracing distorts a run.
inline constexpr double distortingShare = 0.05;

/// Sentences for the verdict's scope. Each is empty where it does not apply.
std::string describeDistortion(const Trace& trace, const Analysis& analysis);
std::string describeWholeGraphs(const Trace& trace);

/// Why the two sides' times differ for no fault of the program's.
std::vector<std::string> warnOfUnlikeTracing(const Session& before, const Analysis& old,
                                             const Session& after, const Analysis& now);

} // namespace wg
