// An instruction of unknown latency, such as a load, raises one of six scoreboards, and the first
// user of its result waits for that scoreboard. Both are written in the instructions' scheduling
// bits.
#pragma once

#include "core/code/listing.h"

namespace wg {

/// The indices of the instructions whose scoreboards the one at `index` waits for, along every path
/// into it.
std::vector<std::size_t> awaitedInstructions(const Function& function, std::size_t index);

} // namespace wg
