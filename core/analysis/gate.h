#pragma once

#include "core/analysis/analysis.h"

namespace wg {

/// The problems that these rules found; "any" stands for all rules. Throws for a name that is no
/// rule, and for a rule that had no data to judge, since such a gate would pass for ever.
Findings problemsOfRules(const Session& session, const Analysis& analysis,
                         const std::vector<std::string>& rules);

} // namespace wg
