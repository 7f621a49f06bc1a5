#include "ui/compare/compare_view.h"

#include "core/base/files.h"
#include "core/exchange/import.h"
#include "core/report/change_tables.h"

#include <QComboBox>
#include <QSplitter>
#include <QTabWidget>

namespace wg::ui {
namespace {

void listFindings(std::vector<std::string>& lines, const char* label, const Findings& findings) {
    for (const auto& finding : findings) {
        std::string line = label + finding.title;
        if (finding.code) {
            line += ", at " + finding.code->text;
        }
        lines.push_back(std::move(line));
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
            document_.pickLaunch(launch);
        }
    };
    lines_->onRowChosen = [this](std::size_t row) { followLine(row); };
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
        return showReason("Nothing to compare with",
                          "Change the program, rebuild it, and press F5 to run it again and "
                          "compare. Or open an earlier session as the baseline.",
                          "Open Baseline…", [this] { workspace_.chooseBaseline(); });
    }
    baselines_->clear();
    for (const auto& each : workspace_.baselines()) {
        QString name = each.name;
        if (each.unsaved) {
            name += " (not saved)";
        }
        baselines_->addItem(name);
    }
    baselines_->setCurrentIndex(static_cast<int>(baseline - workspace_.baselines().data()));
    save_->setVisible(baseline->unsaved);
    showReason("Comparing…", {});
    comparing_.run(
        [file = baseline->file, after = document_.open()] {
            return compareSessions(loadAny(file), after->session);
        },
        [this](Comparison comparison) { showComparison(std::move(comparison)); },
        [this](const QString& why) {
            showReason("The baseline cannot be read", why, "Open Baseline…",
                       [this] { workspace_.chooseBaseline(); });
        });
}

void CompareView::showComparison(Comparison comparison) {
    comparison_ = std::move(comparison);
    summary_->setText(qs(comparison_.summary));
    kernels_->setTable(changeTable(comparison_));
    details_->setVisible(!comparison_.kernels.empty());
    if (!comparison_.kernels.empty()) {
        kernels_->showRow(0);
        showKernel(0);
    }
    showContent();
}

void CompareView::followLine(std::size_t row) {
    const Table& table = lines_->table();
    const Cell& file = table.rows[row][table.place("file")];
    const auto* number =
        std::get_if<std::int64_t>(&table.rows[row][table.place("line_after")].value);
    const LaunchProfile* profile = document_.open()->session.profileOf(shownLaunch_);
    if (!number || !profile) {
        return;
    }
    for (const auto& line : figuresByLine(*profile)) {
        if (!line.location || line.location->line != *number) {
            continue;
        }
        // The table names a file without its folder.
        const std::string name = fs::path(line.location->file).filename();
        if (qs(name) == qs(file.text)) {
            return document_.showLaunch(shownLaunch_, line.rows.front());
        }
    }
}

void CompareView::showKernel(std::size_t index) {
    const KernelChange& change = comparison_.kernels[index];
    shownLaunch_ = change.launchAfter;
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
    details_->setTabEnabled(LinesTab, !change.lines.empty());
    details_->setTabEnabled(MetricsTab, !change.metrics.empty());
}

} // namespace wg::ui
