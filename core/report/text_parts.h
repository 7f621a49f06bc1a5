// What the text of a report and the text of a comparison have in common.
#pragma once

#include "core/analysis/finding.h"

namespace wg {

/// A section's title between empty lines.
std::string heading(std::string_view title);

/// The finding's title and its place in the code.
std::string titleWithPlace(const Finding& finding);

/// The same for a list that spans kernels, so with the kernel and the launch too.
std::string titleWithKernel(const Finding& finding);

} // namespace wg
