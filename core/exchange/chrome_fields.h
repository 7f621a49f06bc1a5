// The fields that every event of a Chrome trace has, whoever wrote it.
#pragma once

#include "core/exchange/json_records.h"
#include "core/exchange/trace_builder.h"

namespace wg::chrome {

/// What a missing or absurd time reads as. TraceBuilder counts such events, and leaves them out.
inline constexpr Nanoseconds noTime = INT64_MIN;

/// The process that GPU work is filed under until the trace has shown which one called CUDA: other
/// tools give each GPU a pid of its own.
inline constexpr std::int64_t gpuProcess = -1;

/// The time in "ts" or "dur", which the file has in microseconds.
Nanoseconds timeOf(const JsonRecord& event, std::string_view key);

/// The number in "7" or "stream 7", or else one that stands for the text.
std::uint32_t idOf(std::string_view text);

/// The event's pid and tid, as a thread of the host.
TraceBuilder::Place threadOf(const JsonRecord& event);

} // namespace wg::chrome
