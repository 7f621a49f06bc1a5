// Where on the host a kernel, a copy or a memset came from.
#pragma once

#include "core/session/host_trace.h"

#include <stop_token>

namespace wg {

/// One line of a native call stack.
struct StackFrame {
    std::string function;
    std::string place; ///< "/src/main.cu:40", or the name of a program or a library. May be empty.
    bool hasLine = false;
};

struct WorkOrigin {
    /// Nothing if it was not recorded. Then there are no ranges and no delay either.
    std::optional<Event> call;
    /// From the start of the call to that of the work. Negative if the two clocks disagree.
    Nanoseconds delay = 0;
    /// The part of the delay in which its stream was running other work.
    Nanoseconds streamBusy = 0;
    std::vector<Event> ranges; ///< Around the call, the outermost first.
    HostOrigin onHost;
    /// For older sessions, which have no `onHost`. The innermost first.
    std::vector<StackFrame> stack;
};

WorkOrigin originOf(const Trace& trace, const Event& work, const std::stop_token& stop = {});

/// "thread 7", "thread 7 (main)", or the same of a stream.
std::string describeTrack(const Track& track);

} // namespace wg
