// Checks whether this machine can record.
#pragma once

#include <string>
#include <vector>

namespace wg {

struct Check {
    enum State { Good, Limited, Broken }; ///< Limited: some passes will work. Broken: none will.
    std::string name;
    State state = Good;
    std::string finding;
    std::string cure;
};

/// Loads the driver, if there is one, and so takes a moment.
std::vector<Check> checkMachine();
Check checkCollector();

/// `usedCuda` says whether any process of the program got as far as loading the collector.
std::string explainNoCudaWork(bool usedCuda);

} // namespace wg
