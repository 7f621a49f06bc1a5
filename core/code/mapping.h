// Works out why a function has no source lines, from the traces that each way of building leaves.
// diagnosis.h puts the answer into words.
#pragma once

#include "core/code/cubin.h"

namespace wg {

/// Sets the function's `mapping`, from its cubin and from the program or library that loaded the
/// cubin.
void diagnoseMapping(Function& function, const Cubin& cubin);

} // namespace wg
