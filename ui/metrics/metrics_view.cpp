#include "ui/metrics/metrics_view.h"

#include "core/report/tables.h"
#include "ui/common/search_field.h"

namespace wg::ui {

MetricsView::MetricsView(Document& document)
    : LaunchView(document), analyze_(makeButton("Collect the Missing Metrics", [this] {
          Q_EMIT document_.analysisWanted(document_.launch()->facts.id,
                                          document_.launch()->missing());
      })) {
    auto* filter = new SearchField("Search names and definitions", this);
    detail_->setMargin(6);
    auto* column = makeColumn(content(), 0, 0);
    column->addLayout(makeRow({filter, nullptr, analyze_}, 3));
    column->addWidget(table_, 1);
    column->addWidget(detail_);
    setFocusProxy(filter);
    table_->onRowChosen = [this](std::size_t row) {
        const auto& cells = table_->table().rows[row];
        detail_->setText(qs(cells[cells.size() - 2].text + "\nFormula: " + cells.back().text));
    };
    connect(filter, &QLineEdit::textChanged, table_, &TableView::setFilter);
    connect(&document, &Document::launchChanged, this, &MetricsView::refresh);
    refresh();
}

void MetricsView::refresh() {
    if (explainNoLaunch()) {
        return;
    }
    const OpenLaunch& launch = *document_.launch();
    table_->setTable(metricTable({&launch.facts}, metricsOf(launch.facts.session)));
    detail_->setText(qs(fmt::format(
        "Launch {} of {}. Counts cover all multiprocessors.\nSelect a metric for its formula.",
        launch.facts.id, shortName(launch.facts.series.name))));
    analyze_->setVisible(!launch.missing().empty());
    showContent();
}

} // namespace wg::ui
