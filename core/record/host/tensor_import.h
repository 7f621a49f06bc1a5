// Turns what PyTorch's allocator did in one process into two counters and a peak for each GPU.
#pragma once

#include "core/record/host/tensor_ledger.h"
#include "core/session/trace_writer.h"

namespace wg {

class TensorImport {
public:
    TensorImport(TraceWriter& writer, std::uint32_t process) : writer_(writer), process_(process) {}

    /// `track` is any of the GPU's. An impossible change is left out.
    void add(std::uint32_t track, const TensorLedger::Change& change);
    /// The counters keep their last levels until `end`.
    void finish(Nanoseconds end);

private:
    struct Gpu {
        TensorLedger ledger;
        Event live, reserved; ///< The current levels, without their ends.
    };

    Event startCounter(std::uint32_t track, const TensorCounter& counter, Nanoseconds start);
    void setLevel(Event& current, Nanoseconds time, std::int64_t level);
    void endLevel(Event& current, Nanoseconds time);

    TraceWriter& writer_;
    std::uint32_t process_;
    std::map<int, Gpu> gpus_;
};

} // namespace wg
