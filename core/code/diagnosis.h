// Tells the user why instructions have no source lines, or lines have no text, and what cures it.
#pragma once

#include "core/code/listing.h"

#include <optional>
#include <string>

namespace wg {

struct Diagnosis {
    std::string title;
    std::string cause;
    std::string cure;
    std::string flag; ///< What to copy into the build, where that is the cure.
};

/// Nothing when all is well.
std::optional<Diagnosis> explain(const Function& function);
std::optional<Diagnosis> explain(const SourceFile& file);

} // namespace wg
