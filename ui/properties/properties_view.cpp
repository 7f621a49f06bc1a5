#include "ui/properties/properties_view.h"

#include "core/report/tables.h"

#include <QGridLayout>

namespace wg::ui {

PropertiesView::PropertiesView(Document& document) : document_(document) {
    auto* page = new QWidget;
    page_ = makeColumn(page, 10, 8);
    makeColumn(content())->addWidget(makeScrolling(page));
    connect(&document, &Document::eventChanged, this, &PropertiesView::refresh);
    refresh();
}

void PropertiesView::refresh() {
    clearLayout(page_);
    const auto& event = document_.selectedEvent();
    if (!event) {
        return showReason("Nothing is selected",
                          "Click a kernel, a copy or a call on the timeline.");
    }
    const Session& session = document_.open()->session;
    Table properties;
    try {
        properties = propertyTable(session, *event);
    } catch (const Error& error) {
        return showReason("Its properties cannot be read", error.what());
    }
    page_->addWidget(makeHeading(qs(labelOf(session.trace.seriesOf(*event))), 1.15));
    auto* grid = new QGridLayout;
    page_->addLayout(grid);
    grid->setColumnStretch(1, 1);
    grid->setHorizontalSpacing(12);
    for (int row = 0; const auto& cells : properties.rows) {
        auto *name = makeMutedLabel(qs(cells[0].text)), *value = makeLabel(qs(cells[1].text));
        name->setWordWrap(false);
        name->setMinimumWidth(0);
        value->setToolTip(plainTip(value->text()));
        grid->addWidget(name, row, 0, Qt::AlignTop);
        grid->addWidget(value, row++, 1);
    }
    page_->addStretch();
    showContent();
}

} // namespace wg::ui
