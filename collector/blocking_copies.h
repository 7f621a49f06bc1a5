// Keeps the timeline's times flowing while the program waits in a copy.
#pragma once

#include <cupti_callbacks.h>

namespace wg::collector {

void subscribeToCopies(CUpti_SubscriberHandle subscriber);
bool isCopyCall(CUpti_CallbackId id);

/// A copy that waits for its stream holds up CUPTI's flush, and cuStreamSynchronize does not. So if
/// this copy call is such a one, the waiting is done here. The copy then starts a few microseconds
/// later, which a WaitAllowance keeps from adding up in a tight loop.
void waitAheadOfCopy(CUpti_CallbackId id, const void* parameters);

} // namespace wg::collector
