#include "ui/metrics/metrics_view.h"

#include "core/report/tables.h"
#include "ui/common/search_field.h"

namespace wg::ui {

MetricsView::MetricsView(Document& document)
    : LaunchView(document),
      analyze_(makeButton("Collect the Missing Metrics", [this] { collectMissing(); })) {
    auto* filter = new SearchField("Search names and definitions", this);
    detail_->setMargin(6);
    auto* column = makeColumn(content(), 0, 0);
    column->addLayout(makeRow({filter, nullptr, analyze_}, 3));
    column->addWidget(table_, 1);
    column->addWidget(detail_);
    setFocusProxy(filter);
    table_->onRowChosen = [this](std::size_t row) { showFormula(row); };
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

void MetricsView::showFormula(std::size_t row) {
    const Table& table = table_->table();
    const std::string& definition = table.rows[row][table.place("definition")].text;
    const std::string& formula = table.rows[row][table.place("formula")].text;
    detail_->setText(qs(definition + "\nFormula: " + formula));
}

void MetricsView::collectMissing() {
    const OpenLaunch& launch = *document_.launch();
    Q_EMIT document_.analysisWanted(launch.facts.id, launch.missing());
}

} // namespace wg::ui
