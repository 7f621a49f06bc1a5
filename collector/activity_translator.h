// Turns CUPTI's activity records into capture records. It calls nothing in CUPTI, so tests can feed
// it.
#pragma once

#include "collector/gate.h"
#include "collector/own_calls.h"
#include "core/capture/frames.h"

#include <cupti_activity.h>

#include <unordered_map>

namespace wg::collector {

class ActivityTranslator {
public:
    /// `callName` gives the name of a runtime or driver function. Without a gate, all is kept.
    using CallName = std::function<const char*(CUpti_CallbackDomain, CUpti_CallbackId)>;
    ActivityTranslator(CallName callName, Gate* gate)
        : callName_(std::move(callName)), gate_(gate) {}

    /// Those calls are left out, and their time counts towards the call that they interrupted.
    OwnCalls& ownCalls() { return ownCalls_; }

    /// Always with the same `frames`. Reads only fields that every CUPTI 13 record has, in the same
    /// place. A record without an end time adds nothing, and the result then names its kind:
    /// "unfinished kernels".
    std::string_view translate(const CUpti_Activity& record, capture::FrameWriter& frames);

    /// Counts a record that has no times yet, if it is a kernel's. `mayBeHeld`: CUPTI gives it none
    /// while an earlier kernel runs, even on another stream.
    void addToBacklog(const CUpti_Activity& record, bool mayBeHeld, capture::FrameWriter& frames);
    /// Writes that count, if it has changed, and starts the next.
    void writeBacklog(bool isStalled, capture::FrameWriter& frames);

private:
    template <class Record>
    std::string_view add(const Record& record, std::string_view unfinished,
                         capture::FrameWriter& frames);
    capture::Event callOf(const CUpti_Activity& record, capture::FrameWriter& frames);

    CallName callName_;
    Gate* gate_;
    OwnCalls ownCalls_;
    capture::Backlog backlog_, writtenBacklog_;
    bool holdsOtherStreams_ = false;
    capture::Stall::Cause writtenStall_ = capture::Stall::None;
    std::unordered_map<std::uint64_t, capture::TextId> callNames_;
    std::unordered_map<std::uint32_t, std::int32_t> deviceOfContext_;
};

} // namespace wg::collector
