#include "core/analysis/gate.h"

#include "core/analysis/rules.h"
#include "core/base/error.h"

namespace wg {

Findings problemsOfRules(const Session& session, const Analysis& analysis,
                         const std::vector<std::string>& rules) {
    std::vector<std::string> known{"any"};
    for (const auto& rule : kernelRules()) {
        known.emplace_back(rule.id);
    }
    for (const auto& rule : programRules()) {
        known.emplace_back(rule.id);
    }
    for (const auto& name : rules) {
        if (std::ranges::count(known, name) == 0) {
            const auto similar = similarNames(name, known);
            fail("There is no rule named {}. {}", name,
                 similar.empty() ? "Choose from " + join(known, ", ") + "."
                                 : "Did you mean " + join(similar, " or ") + "?");
        }
        const auto rule = std::ranges::find(kernelRules(), name, &KernelRule::id);
        if (rule != kernelRules().end() && !rule->measurements.empty() &&
            std::ranges::none_of(analysis.launches, [&](const auto& entry) {
                return rule->canRun(session.profileOf(entry.first));
            })) {
            fail("{} has nothing to judge without the {} pass. Record with --analyze.", name,
                 nameOf(rule->measurements.front()));
        }
    }
    if (!rules.empty() && std::ranges::none_of(session.trace.series, isGpuWork, &Series::kind)) {
        fail("The session has no CUDA work, so --fail-on has nothing to judge.");
    }
    Findings found;
    std::ranges::copy_if(analysis.ranked, std::back_inserter(found), [&](const Finding& finding) {
        return std::ranges::count(rules, finding.rule) + std::ranges::count(rules, "any") > 0;
    });
    return found;
}

} // namespace wg
