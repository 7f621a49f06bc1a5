// The GPU work in a Chrome trace of XLA's profiler, which JAX and TensorFlow use.
//
// Its events have no category. Each GPU is a process named "/device:GPU:N" whose threads are
// streams, and what an event is shows in its arguments:
//
//     "kernel_details": "regs:16 static_shared:0 dynamic_shared:0 grid:1024,1,1 block:128,1,1"
//     "memcpy_details": "kind_src:device kind_dst:pinned size:4096 dest:0 async:1"
//     "memset_details": "kind:device num_bytes:4096 async:1"
//
// The call that started the work is on a thread of the host, with the same "correlation_id". It
// has the work's name and often its details too, and must not be counted as a second copy.
#pragma once

#include "core/exchange/json_records.h"
#include "core/exchange/trace_builder.h"

#include <map>
#include <optional>

namespace wg::chrome {

class XlaEvents {
public:
    enum class Reading {
        Untouched, ///< An ordinary range.
        Completed, ///< It is now a kernel, a copy, a memset or a call.
        Redundant, ///< On a row that XLA works out from the kernels, such as "XLA Modules".
    };

    /// For each "process_name" of the trace.
    void nameProcess(std::int64_t pid, std::string_view name);

    /// `item` has the name, the times and the thread of an event without a category.
    Reading complete(const JsonRecord& args, TraceBuilder::Item& item);

    bool isXlasTrace() const { return isXlasTrace_; }

private:
    std::optional<int> gpuOf(const JsonRecord& args, std::int64_t pid) const;

    std::map<std::int64_t, std::optional<int>> gpuOfProcess_; ///< Nothing for a host's.
    bool isXlasTrace_ = false;
};

} // namespace wg::chrome
