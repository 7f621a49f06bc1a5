#include "ui/metrics/metrics_view.h"

#include "core/report/export.h"
#include "core/report/tables.h"
#include "ui/common/cards.h"
#include "ui/common/files.h"
#include "ui/common/prose.h"
#include "ui/common/search_field.h"
#include "ui/common/theme.h"
#include "ui/metrics/metric_tree.h"

#include <algorithm>

namespace wg::ui {
namespace {

/// With a chance to break the line after each part of a counter's name, which has no spaces.
QString breakableName(QString text) {
    const QChar zeroWidthSpace(0x200B);
    return text.replace('_', QString('_') + zeroWidthSpace)
        .replace('.', QString('.') + zeroWidthSpace);
}

/// Why a metric has no value.
QString explainNoValue(const Metric& metric, const OpenLaunch& launch) {
    const bool lacksEverySource =
        metric.measurements.front() != Measurement::Timeline &&
        launch.missing(metric.measurements).size() == metric.measurements.size();
    if (!lacksEverySource) {
        return "The launch did nothing that this measures, or a figure that it needs is missing.";
    }
    if (QString why = launch.whyMissing(metric.measurements); !why.isEmpty()) {
        return why;
    }
    return qs(fmt::format("It needs the {} pass.", nameOf(metric.measurements.front())));
}

} // namespace

MetricsView::MetricsView(Document& document)
    : LaunchView(document), tree_(new MetricTree),
      collect_(makeButton("Collect the Missing Metrics", [this] {
          const OpenLaunch& launch = *document_.launch();
          Q_EMIT document_.analysisWanted(launch.facts.id, launch.missing());
      })) {
    auto* search = new SearchField("Search names and definitions", this,
                                   [this](bool /*forwards*/) { tree_->setFocus(); });
    QBoxLayout* bar = makeRow({search});
    bar->setSpacing(cardGap);
    bar->addWidget(count_, 1);
    bar->addWidget(collect_);
    auto* list = new Card;
    list->body().addLayout(bar);
    list->body().addWidget(tree_, 1);

    auto* detail = new Card;
    detail->setObjectName("Chosen metric");
    detail->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    detail_ = &detail->body();

    auto* row = new QHBoxLayout(content());
    row->setContentsMargins(pageMargin, cardGap, pageMargin, pageMargin);
    row->setSpacing(cardGap);
    row->addWidget(list, 5);
    row->addWidget(detail, 2);
    setFocusProxy(search);

    tree_->setContextMenuPolicy(Qt::ActionsContextMenu);
    tree_->addAction("Export as CSV…", this, &MetricsView::exportAsCsv);
    connect(tree_, &QTreeWidget::currentItemChanged, this, &MetricsView::describeChosen);
    connect(search, &QLineEdit::textChanged, this, [this](const QString& text) {
        tree_->setSearch(text);
        describeChosen();
    });
}

void MetricsView::rebuild() {
    if (listed_ != document_.open()) {
        listed_ = document_.open();
        const QSignalBlocker quiet(tree_);
        tree_->setMetrics(listed_ ? metricsOf(listed_->session) : std::vector<Metric>{});
    }
    if (explainNoLaunch()) {
        return;
    }
    const OpenLaunch& launch = *document_.launch();
    tree_->showValues(launch.facts);
    collect_->setVisible(!launch.missing().empty() && document_.whyNoRuns().isEmpty() &&
                         !launch.facts.series.isWholeGraph());
    if (hasFigures(launch.facts.profile)) {
        count_->setText("Counts cover all multiprocessors.");
    } else {
        count_->setText("This launch has not been analysed. " + document_.whyNoRuns());
    }
    describeChosen();
    showContent();
}

void MetricsView::describeChosen() {
    clearLayout(detail_);
    const Metric* metric = tree_->chosen();
    if (!metric || !document_.launch()) {
        const bool findsNothing = tree_->matching().empty();
        detail_->addWidget(makeMutedLabel(findsNothing
                                              ? "No metric matches the search."
                                              : "Select a metric for its definition and formula."));
        detail_->addStretch();
        return;
    }
    const auto addSection = [&](const QString& title, QWidget* inside) {
        detail_->addSpacing(6);
        detail_->addWidget(makeMutedLabel(title));
        detail_->addWidget(inside);
    };
    const OpenLaunch& launch = *document_.launch();
    detail_->addWidget(makeHeading(breakableName(qs(metric->title)), 1.15));
    if (const auto value = metric->valueFor(launch.facts)) {
        detail_->addWidget(makeHeading(qs(metric->format(*value)), 1.8));
    } else {
        detail_->addWidget(makeLabel("No value. " + explainNoValue(*metric, launch)));
    }
    QString definition = qs(metric->definition);
    if (metric->derived) {
        definition += " Today's GPUs have no such counter, so it is derived from other figures.";
    }
    addSection("Definition", makeProse(definition));
    QLabel* formula = makeLabel(breakableName(qs(metric->formula)));
    formula->setFont(codeFont());
    addSection("Formula", formula);
    const bool isCounter = metric->group >= MetricGroup::LaunchCounters;
    addSection(isCounter ? "NVIDIA's name" : "nvprof's name", makeCopyField(qs(metric->name)));
    detail_->addStretch();
}

/// Those that match the search, as a report has them.
void MetricsView::exportAsCsv() {
    const Table table = metricTable({&document_.launch()->facts}, tree_->matching());
    const QString path = askWhereToWrite(this, "Export", qs(table.key), "Tables (*.csv)");
    if (path.isEmpty()) {
        return;
    }
    exportAndConfirm(this, path, [&] { exportTable(table, path.toStdString()); });
}

} // namespace wg::ui
