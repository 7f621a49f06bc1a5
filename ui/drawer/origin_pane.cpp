#include "ui/drawer/origin_pane.h"

#include "ui/drawer/drawer_parts.h"
#include "ui/launched_from/origin_cards.h"
#include "ui/launched_from/stack_card.h"

namespace wg::ui {

OriginPane::OriginPane(Document& document)
    : EventPane(document), cards_(makeCardRow(content(), "Where it came from")) {
    // The links of the old session must not outlive it.
    connect(&document, &Document::sessionChanged, this, [this] {
        reading_.cancel();
        clearLayout(cards_);
    });
}

void OriginPane::rebuild() {
    reading_.cancel();
    const auto& selected = document_.selectedEvent();
    if (!selected || !isGpuWork(selected->kind)) {
        return clearLayout(cards_);
    }
    const Event work = *selected;
    reading_.run(
        [open = document_.open(), work](const std::stop_token& stop) {
            return originOf(open->session.trace, work, stop);
        },
        [this, work](const WorkOrigin& origin) {
            clearLayout(cards_);
            cards_->addWidget(makeLaunchCallCard(document_, work, origin), 1);
            cards_->addWidget(makeRangesAroundCard(document_, origin), 1);
            if (work.isLaunch() || origin.onHost.isKnown()) {
                cards_->addWidget(makeStackCard(document_, origin), 1);
            }
        },
        document_.damageReporter());
}

} // namespace wg::ui
