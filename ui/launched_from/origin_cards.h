// Where on the host some GPU work came from, as cards.
#pragma once

#include "core/timeline/work_origin.h"
#include "ui/common/cards.h"
#include "ui/document/document.h"

namespace wg::ui {

// The work and its origin are of the document's session.

/// The call, its thread, and the delay until the work started.
Card* makeLaunchCallCard(Document& document, const Event& work, const WorkOrigin& origin);
/// The ranges and operators around the call.
Card* makeRangesAroundCard(Document& document, const WorkOrigin& origin);

/// Selects the event, and brings it into view on the timeline. It takes a copy, as selecting may
/// refill the view that the event came from.
void showEventOnTimeline(Document& document, Event event);

} // namespace wg::ui
