#include "ui/kernels/kernels_view.h"

#include "core/analysis/rules.h"
#include "core/report/tables.h"
#include "ui/charts/charts.h"
#include "ui/common/search_field.h"

#include <QComboBox>
#include <QSplitter>

namespace wg::ui {
namespace {

Chart chartOfTime(const Table& table, const std::string& title) {
    const auto columnOf = [&](const char* key) {
        return std::ranges::find(table.columns, key, &Column::key) - table.columns.begin();
    };
    std::map<std::string, double> times;
    for (const auto& row : table.rows) {
        times[row[columnOf("name")].text] +=
            static_cast<double>(std::get<std::int64_t>(row[columnOf("total_ns")].value));
    }
    return chartOfLargest(title, Chart::Time, times);
}

} // namespace

KernelsView::KernelsView(Document& document) : document_(document), kind_(new QComboBox) {
    kind_->addItems({"Kernels", "Copies", "API calls", "NVTX ranges"});
    kind_->setAccessibleName("What to sum up");
    auto* filter = new SearchField("Filter by name", this);
    range_->setObjectName("Summed range");
    range_->setWordWrap(false);
    range_->setMinimumWidth(0);
    auto* chartPage = new QWidget;
    chart_ = makeColumn(chartPage, 8);
    auto* splitter = new QSplitter;
    splitter->addWidget(table_);
    splitter->addWidget(makeScrolling(chartPage));
    splitter->setSizes({2200, 1000});
    auto* column = makeColumn(content(), 0, 0);
    column->addLayout(makeRow({kind_, filter, range_, nullptr}, 3));
    column->addWidget(splitter, 1);
    setFocusProxy(table_);

    table_->onRowChosen = [this](std::size_t row) {
        if (kind_->currentIndex() != 0) {
            return;
        }
        const auto& all = document_.open()->analysis.kernels;
        if (const auto launch =
                std::ranges::find(all, kernels_[row].name, &KernelSummary::name)->representative) {
            document_.selectEvent(launch - 1);
        }
    };
    connect(filter, &QLineEdit::textChanged, table_, &TableView::setFilter);
    connect(kind_, &QComboBox::currentIndexChanged, this, &KernelsView::refresh);
    connect(&document, &Document::sessionChanged, this, &KernelsView::refresh);
    connect(&document, &Document::excerptChanged, this, &KernelsView::refresh);
    connect(&document, &Document::themeChanged, this, &KernelsView::refresh);
    connect(&document, &Document::launchChanged, this, &KernelsView::followLaunch);
    refresh();
}

void KernelsView::refresh() {
    clearLayout(chart_);
    const auto& open = document_.open();
    if (!open) {
        return showReason("No kernels yet", "They appear when the program has finished.");
    }
    const auto& excerpt = document_.excerpt();
    const Trace& trace = (excerpt ? excerpt->summary : open->session).trace;
    kernels_ = excerpt ? summarizeKernels(excerpt->summary) : open->analysis.kernels;
    range_->setText(excerpt ? qs("Only the " + formatTime(excerpt->interval.duration()) +
                                 " measured on the timeline")
                            : "");
    const int kind = kind_->currentIndex();
    table_->setTable(kind == 0 ? kernelTable(kernels_)
                               : std::array{copyTable, callTable, rangeTable}.at(kind - 1)(trace));
    constexpr std::array nouns{"kernel", "copy", "API call", "NVTX range"};
    chart_->addWidget(
        table_->table().rows.empty()
            ? makeMutedLabel(QString("The %1 has no %2.")
                                 .arg(excerpt ? "measured range" : "recording", nouns.at(kind)))
            : makeChart(chartOfTime(table_->table(), fmt::format("Time by {}", nouns.at(kind)))));
    chart_->addStretch();
    showContent();
    followLaunch();
}

void KernelsView::followLaunch() {
    if (!document_.launch() || kind_->currentIndex() != 0) {
        return;
    }
    if (const auto row = std::ranges::find(kernels_, document_.launch()->facts.series.name,
                                           &KernelSummary::name);
        row != kernels_.end()) {
        table_->showRow(row - kernels_.begin());
    }
}

} // namespace wg::ui
