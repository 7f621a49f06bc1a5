// Checks whether this machine can record.
#pragma once

#include <string>
#include <vector>

namespace wg {

struct Check {
    enum State {
        Good,
        Limited, ///< Some measurements will work.
        Broken,  ///< None will.
    };
    std::string name;
    State state = Good;
    std::string finding;
    std::string cure; ///< Empty if all is well, or if another check has it.
};

/// Loads the driver, if there is one, and so takes a moment.
std::vector<Check> checkMachine();

/// The one check that is quick enough to come before every run.
Check checkCollector();

/// The likeliest reason. `usedCuda` says whether any process of the program got as far as loading
/// the collector.
std::string explainNoCudaWork(bool usedCuda);

} // namespace wg
