// Keeps the timeline's times flowing while the program waits in a copy.
#pragma once

#include "collector/cuda/cuda_api.h"
#include "collector/timeline/wait_allowance.h"

#include <vector>

namespace wg::collector {

/// CUPTI's numbers for the driver's copies that may wait for their stream.
std::vector<CUpti_CallbackId> copyCallIds();
bool isCopyCall(CUpti_CallbackId id);

/// A copy that waits for its stream holds up CUPTI's flush, and cuStreamSynchronize does not. So if
/// a copy call is such a one, the waiting is done here. The copy then starts a few microseconds
/// later, which a WaitAllowance keeps from adding up in a tight loop. Safe to call from any thread.
class CopyWaiter {
public:
    explicit CopyWaiter(const Driver& driver) : driver_(driver) {}

    /// On entering one of the copyCallIds().
    void waitAheadOf(CUpti_CallbackId id, const void* parameters);

private:
    const Driver& driver_;
    WaitAllowance allowance_;
};

} // namespace wg::collector
