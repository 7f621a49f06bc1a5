// A framework's operators, such as aten::linear, with the GPU work and the waits that began in
// them. It takes as long as the trees of range_tree.h, unless the trace has no operator.
#pragma once

#include "core/session/trace.h"

#include <stop_token>

namespace wg {

/// An operator's figures include those of the operators inside it.
struct OperatorTotals {
    std::string name;
    std::uint64_t calls = 0; ///< 0 where only the origins of the work tell of it.
    std::uint64_t launches = 0;
    Nanoseconds onGpu = 0;   ///< The durations of its kernels, copies and memsets.
    Nanoseconds waiting = 0; ///< In calls that block the host.
};

/// Those that started work or waited for it within the interval, the most GPU time first.
std::vector<OperatorTotals> totalsByOperator(const Trace& trace, Interval within = allTime,
                                             const std::stop_token& stop = {});

} // namespace wg
