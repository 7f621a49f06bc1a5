#include "ui/launched_from/launched_from_view.h"

#include "ui/host/host_source_view.h"
#include "ui/launched_from/origin_cards.h"
#include "ui/launched_from/stack_card.h"

#include <QSplitter>

namespace wg::ui {

LaunchedFromView::LaunchedFromView(Document& document)
    : LaunchView(document), source_(new HostSourceView(document)) {
    auto* page = new QWidget;
    page_ = makeColumn(page, pageMargin, cardGap);
    QScrollArea* area = makeCardPage(page);
    area->setAccessibleName("Where the launch came from");
    auto* halves = new QSplitter(Qt::Vertical);
    halves->addWidget(area);
    halves->addWidget(source_);
    halves->setChildrenCollapsible(false);
    constexpr int half = 2000; // only the ratio counts
    halves->setSizes({half, half});
    makeColumn(content())->addWidget(halves);
    setFocusProxy(area);
    // The links of the old session must not outlive it.
    connect(&document, &Document::sessionChanged, this, [this] {
        reading_.cancel();
        clearLayout(page_);
    });
}

void LaunchedFromView::rebuild() {
    reading_.cancel();
    if (explainNoLaunch()) {
        return;
    }
    const Event launch = document_.launch()->facts.event;
    reading_.run(
        [open = document_.open(), launch](const std::stop_token& stop) {
            return originOf(open->session.trace, launch, stop);
        },
        [this, launch](const WorkOrigin& origin) { showOrigin(launch, origin); },
        [this](const QString& message) { showReason("Its call cannot be read", message); });
}

void LaunchedFromView::showOrigin(const Event& launch, const WorkOrigin& origin) {
    clearLayout(page_);
    auto* top = new QHBoxLayout;
    top->addWidget(makeLaunchCallCard(document_, launch, origin), 1);
    top->addWidget(makeRangesAroundCard(document_, origin), 1);
    page_->addLayout(top);
    page_->addWidget(makeStackCard(document_, origin));
    page_->addStretch(1);
    const HostTrace& host = hostTraceOf(document_.open()->session.trace);
    const HostFrame& line = host.frames[host.lineOf(origin.onHost)];
    source_->setVisible(host.sources.contains(line.file));
    source_->showLine(line.file, line.line);
    showContent();
}

} // namespace wg::ui
