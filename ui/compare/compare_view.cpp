#include "ui/compare/compare_view.h"

#include "core/exchange/import.h"
#include "core/report/change_tables.h"

#include <QComboBox>
#include <QSplitter>
#include <QTabWidget>

namespace wg::ui {
namespace {

void listFindings(std::vector<std::string>& lines, const char* label, const Findings& findings) {
    for (const auto& finding : findings) {
        lines.push_back(label + finding.title + (finding.code ? ", at " + finding.code->text : ""));
    }
}

} // namespace

CompareView::CompareView(Document& document, Workspace& workspace)
    : document_(document), workspace_(workspace), baselines_(makeComboBox("Baseline", 32)),
      save_(makeButton("Save Baseline…", [this] { workspace_.saveBaseline(); })),
      details_(new QTabWidget) {
    details_->setDocumentMode(true);
    findings_->setAlignment(Qt::AlignTop);
    findings_->setMargin(8);
    details_->addTab(lines_, "Lines");
    details_->addTab(metrics_, "Metrics");
    details_->addTab(makeScrolling(findings_), "Findings");
    summary_->setObjectName("Comparison summary");
    summary_->setMargin(5);
    auto* splitter = new QSplitter(Qt::Vertical);
    splitter->addWidget(kernels_);
    splitter->addWidget(details_);
    splitter->setSizes({1000, 1800});
    auto* column = makeColumn(content(), 0, 0);
    column->addLayout(makeRow(
        {new QLabel(" Baseline"), baselines_,
         makeButton("Open Baseline…", [this] { workspace_.chooseBaseline(); }), save_, nullptr},
        3));
    column->addWidget(summary_);
    column->addWidget(splitter, 1);
    setFocusProxy(kernels_);

    kernels_->onRowChosen = [this](std::size_t row) {
        showKernel(row);
        if (const auto launch = comparison_.kernels[row].launchAfter) {
            document_.selectEvent(launch - 1);
        }
    };
    lines_->onRowChosen = [this](std::size_t row) {
        const auto& cells = lines_->table().rows[row];
        const auto* number = std::get_if<std::int64_t>(&cells[2].value);
        if (!number || !document_.launch()) {
            return;
        }
        for (const auto& line : document_.launch()->facts.lines) {
            if (line.location && line.location->line == *number &&
                line.location->file == cells[0].text) {
                document_.selectRow(line.rows.front());
            }
        }
    };
    connect(baselines_, &QComboBox::activated, this,
            [this](int index) { workspace_.selectBaseline(index); });
    connect(&workspace, &Workspace::baselineChanged, this, &CompareView::compare);
    connect(&document, &Document::sessionChanged, this, &CompareView::compare);
    compare();
}

void CompareView::compare() {
    comparing_.cancel();
    const Workspace::Baseline* baseline = workspace_.baseline();
    if (!baseline || !document_.open()) {
        return showReason(
            "Nothing to compare with",
            "Change the program, rebuild it, and press F5 to run it again and compare. Or open an "
            "earlier session as the baseline.",
            "Open Baseline…", [this] { workspace_.chooseBaseline(); });
    }
    baselines_->clear();
    for (const auto& each : workspace_.baselines()) {
        baselines_->addItem(each.name + (each.unsaved ? " (not saved)" : ""));
    }
    baselines_->setCurrentIndex(static_cast<int>(baseline - workspace_.baselines().data()));
    save_->setVisible(baseline->unsaved);
    showReason("Comparing…", {});
    comparing_.run(
        [file = baseline->file, after = document_.open()] {
            return compareSessions(loadAny(file), after->session);
        },
        [this](Comparison comparison) {
            comparison_ = std::move(comparison);
            summary_->setText(qs(comparison_.summary));
            kernels_->setTable(changeTable(comparison_));
            details_->setVisible(!comparison_.kernels.empty());
            if (!comparison_.kernels.empty()) {
                kernels_->showRow(0);
                showKernel(0);
            }
            showContent();
        },
        [this](const QString& why) {
            showReason("The baseline cannot be read", why, "Open Baseline…",
                       [this] { workspace_.chooseBaseline(); });
        });
}

void CompareView::showKernel(std::size_t index) {
    const KernelChange& change = comparison_.kernels[index];
    lines_->setTable(lineChangeTable(change));
    metrics_->setTable(metricChangeTable(change));
    std::vector<std::string> text;
    listFindings(text, "Cured: ", change.cured);
    listFindings(text, "New: ", change.introduced);
    listFindings(text, "Cured in the program: ", comparison_.cured);
    listFindings(text, "New in the program: ", comparison_.introduced);
    if (text.empty()) {
        text.emplace_back("No problem was cured, and none is new.");
    }
    if (change.metrics.empty()) {
        text.emplace_back("No metric that both sessions have differs by 2% or more.");
    }
    if (change.lines.empty()) {
        text.emplace_back("Lines are compared when both sessions have analysed this kernel, with "
                          "line information.");
    }
    findings_->setText(qs(join(text, "\n")));
    details_->setTabEnabled(0, !change.lines.empty());
    details_->setTabEnabled(1, !change.metrics.empty());
}

} // namespace wg::ui
