// What the host did instead of giving the GPU work.
#pragma once

#include "core/session/host_trace.h"

namespace wg {

/// Many times what a launch takes, so the host did something else.
inline constexpr Nanoseconds longGap = 100'000;

struct GapCause {
    enum Kind : std::uint8_t {
        Call,
        Range,
        OwnCode,    ///< Nothing more is known.
        NotTheHost, ///< The work that ends the gap was queued before it began.
        // The rest come from the host's samples.
        Function,
        Line, ///< Of a function that also starts the GPU's work.
        Collector,
        Importing,
        LoadingInProcess,
        WaitingForWorkers,
        StartingWorkers,
    };

    Kind kind = OwnCode;
    std::string_view name; ///< Of the call, the range or the function, as the trace has it.
    std::string_view file; ///< Of a function or a line.
    int line = 0;

    /// "cudaMalloc", "the range \"load\"", "the data loader", "augment()" or "the program's own
    /// code".
    std::string describe() const;
    bool isDataLoader() const;
    bool isCode() const { return kind == Function || kind == Line; }
    auto operator<=>(const GapCause&) const = default;
};

struct ExplainedGap {
    GapCause cause;
    Interval time;        ///< The part of the gap that the cause covers.
    HostFrameId line = 0; ///< To blame. 0 if it is unknown.
    /// For a function, the line that calls it. For a data loader, the line that makes the data.
    HostFrameId otherLine = 0;
    bool isAsleep = false;
};

} // namespace wg
