// Why instructions have no source lines, or lines have no text, and what cures it.
#pragma once

#include "core/code/cubin.h"

namespace wg {

/// Sets the function's `mapping`, from its cubin and from the program or library that loaded the
/// cubin.
void diagnoseMapping(Function& function, const Cubin& cubin);

struct Diagnosis {
    std::string title, cause, cure;
    std::string flag; ///< What to copy into the build, where that is the cure.
};

/// Nothing when all is well.
std::optional<Diagnosis> explain(const Function& function);
std::optional<Diagnosis> explain(const SourceFile& file);

} // namespace wg
