// The host's stack behind some GPU work, as a card.
#pragma once

#include "core/timeline/work_origin.h"
#include "ui/common/cards.h"
#include "ui/document/document.h"

namespace wg::ui {

/// The user's own lines come first, with their source. The origin is of the document's session.
Card* makeStackCard(Document& document, const WorkOrigin& origin);

} // namespace wg::ui
