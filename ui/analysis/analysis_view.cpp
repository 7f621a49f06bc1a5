#include "ui/analysis/analysis_view.h"

#include "core/report/tables.h"
#include "ui/analysis/finding_page.h"
#include "ui/common/theme.h"

#include <QSplitter>
#include <QTabBar>
#include <QTreeWidget>

namespace wg::ui {

AnalysisView::AnalysisView(Document& document)
    : LaunchView(document), scope_(new QTabBar), list_(new QTreeWidget) {
    scope_->addTab("Whole Program");
    scope_->addTab("Selected Kernel");
    scope_->setDocumentMode(true);
    scope_->setAccessibleName("What to analyse");
    list_->setObjectName("Findings");
    list_->setAccessibleName("Findings");
    list_->setColumnCount(2);
    list_->setHeaderHidden(true);
    list_->setRootIsDecorated(false);
    list_->setAllColumnsShowFocus(true);
    list_->setFrameShape(QFrame::NoFrame);
    auto *head = new QWidget, *page = new QWidget;
    verdict_ = makeColumn(head, 8, 4);
    page->setObjectName("Finding page");
    page_ = makeColumn(page, 10, 7);
    auto* splitter = new QSplitter(Qt::Vertical);
    splitter->addWidget(list_);
    splitter->addWidget(makeScrolling(page));
    splitter->setSizes({1000, 1600});
    splitter->setChildrenCollapsible(false);
    auto* column = makeColumn(content(), 0, 0);
    column->addWidget(scope_);
    column->addWidget(head);
    column->addWidget(splitter, 1);
    setFocusProxy(list_);

    const auto follow = [this](QTreeWidgetItem* item) {
        if (const auto* entry = entryOf(item); entry && entry->finding) {
            followFinding(*entry->finding, document_);
        }
    };
    connect(list_, &QTreeWidget::currentItemChanged, this, [this, follow](QTreeWidgetItem* item) {
        if (const auto* entry = entryOf(item)) {
            showEntry(*entry);
        }
        follow(item);
    });
    connect(list_, &QTreeWidget::itemClicked, this, follow);
    connect(list_, &QTreeWidget::itemActivated, this, [this](QTreeWidgetItem* item) {
        if (const auto* entry = entryOf(item); entry && entry->finding && entry->finding->code) {
            Q_EMIT document_.viewWanted(ViewId::Source);
        }
    });
    connect(scope_, &QTabBar::currentChanged, this, &AnalysisView::refresh);
    connect(&document, &Document::themeChanged, this, &AnalysisView::refresh);
    connect(&document, &Document::sessionChanged, this, &AnalysisView::refresh);
    connect(&document, &Document::launchChanged, this, [this] {
        if (showsLaunch() || !shownLaunch_) {
            refresh();
        }
    });
    connect(&document, &Document::analysisFinished, this, [this] {
        if (!showsLaunch()) {
            refresh();
        }
    });
    connect(&document, &Document::launchPicked, this, [this] { scope_->setCurrentIndex(1); });
    refresh();
}

bool AnalysisView::showsLaunch() const {
    return scope_->currentIndex() == 1;
}

void AnalysisView::refresh() {
    const QSignalBlocker quiet(list_);
    list_->clear();
    entries_.clear();
    clearLayout(verdict_);
    clearLayout(page_);
    shownSession_ = document_.open();
    shownAnalysis_ = document_.analysis();
    shownLaunch_ = document_.launch();
    if (!shownSession_) {
        return showReason("No findings yet", "They appear when the program has finished.");
    }
    showContent();
    scope_->setTabEnabled(1, shownSession_->session.trace.launchCount > 0);
    if (!showsLaunch()) {
        listProgram(shownSession_->session, *shownAnalysis_);
    } else if (shownLaunch_) {
        listLaunch(*shownLaunch_);
    } else {
        verdict_->addWidget(makeMutedLabel("Reading the launch…"));
    }
    list_->setColumnWidth(0, fontMetrics().horizontalAdvance("Shared access pattern MM"));
    if (auto* item = firstToShow()) {
        list_->setCurrentItem(item);
        showEntry(*entryOf(item));
    }
}

QTreeWidgetItem* AnalysisView::firstToShow() const {
    QTreeWidgetItem* first = nullptr;
    for (QTreeWidgetItemIterator item(list_); *item; ++item) {
        const auto* entry = entryOf(*item);
        if (!entry || !entry->finding) {
            continue;
        }
        const Finding& finding = *entry->finding;
        if (showsLaunch() ||
            (shownLaunch_ && finding.launch == shownLaunch_->facts.id && finding.code)) {
            return *item;
        }
        if (!first) {
            first = *item;
        }
    }
    return first;
}

void AnalysisView::listProgram(const Session& session, const Analysis& analysis) {
    for (const auto& line : analysis.verdict) {
        if (!line.empty()) {
            verdict_->addWidget(&line == &analysis.verdict.back() ? makeHeading(qs(line))
                                                                  : makeLabel(qs(line)));
        }
    }
    if (session.profiles.empty() && session.trace.launchCount > 0 &&
        !session.recording.command.program.empty()) {
        verdict_->addWidget(
            makeButton("Analyze All Kernels",
                       [this] {
                           Q_EMIT document_.analysisWanted(
                               0, {launchMeasurements.begin(), launchMeasurements.end()});
                       }),
            0, Qt::AlignLeft);
    }
    const bool hadNothingToJudge = analysis.verdict.back().empty() && analysis.program.empty();
    if (!analysis.coversTimeline || hadNothingToJudge) {
        return;
    }
    addProblems(analysis.ranked);
    addHeading("Stages");
    for (const auto& rule : programRules()) {
        addStage(rule.id, rule.stage, analysis.program, nullptr);
    }
}

void AnalysisView::listLaunch(const OpenLaunch& launch) {
    const LaunchFacts& facts = launch.facts;
    auto* name = makeHeading(qs(shortName(facts.series.name)), 1.15);
    name->setToolTip(plainTip(qs(facts.series.name)));
    verdict_->addWidget(name);
    verdict_->addWidget(
        makeLabel(qs(fmt::format("Launch {}: {}, {}", facts.id, formatTime(facts.duration()),
                                 describeShape(facts.series.shape)))));
    if (!launch.missing().empty() && !facts.session.recording.command.program.empty()) {
        verdict_->addWidget(makeButton("Analyze This Kernel",
                                       [this, id = facts.id, measurements = launch.missing()] {
                                           Q_EMIT document_.analysisWanted(id, measurements);
                                       }),
                            0, Qt::AlignLeft);
    }
    addProblems(launch.findings);
    addHeading("Stages");
    for (const auto& rule : kernelRules()) {
        addStage(rule.id, rule.stage, launch.findings,
                 launch.missing(rule.measurements).empty() ? nullptr : &rule);
    }
}

void AnalysisView::addHeading(const QString& text) {
    auto* item = new QTreeWidgetItem(list_, {text});
    item->setFlags(Qt::NoItemFlags);
    item->setFirstColumnSpanned(true);
    item->setFont(0, scaledFont(1, true));
    item->setForeground(0, colour::muted());
    item->setBackground(0, palette().alternateBase());
    item->setSizeHint(0, {0, fontMetrics().height() + 8});
}

void AnalysisView::addProblems(const Findings& findings) {
    const auto isProblem = [](const Finding& finding) {
        return finding.severity == Severity::Problem;
    };
    addHeading(std::ranges::any_of(findings, isProblem) ? "Problems, the largest saving first"
                                                        : "Problems: none");
    for (const auto& finding : findings) {
        if (!isProblem(finding)) {
            continue;
        }
        std::string text = finding.title;
        if (!showsLaunch() && !finding.kernel.empty()) {
            text = shortName(finding.kernel) + ": " + text;
        }
        if (finding.savedTime > 0) {
            text = formatTime(finding.savedTime) + "  ·  " + text;
        }
        addEntry({&finding}, qs(text), {})->setFirstColumnSpanned(true);
    }
}

void AnalysisView::addStage(std::string_view rule, std::string_view stage, const Findings& findings,
                            const KernelRule* waiting) {
    bool listed = false;
    for (const auto& finding : findings) {
        if (finding.rule != rule) {
            continue;
        }
        auto* item = addEntry({&finding, stage, waiting},
                              std::exchange(listed, true) ? "" : qs(stage), qs(finding.title));
        if (finding.severity == Severity::Problem) {
            item->setForeground(1, colour::warning());
        }
    }
    const bool needsRepeats = (rule == "repeated-runs" || rule == "different-work") &&
                              shownSession_->session.repeats.empty();
    if (needsRepeats) {
        waiting = nullptr;
    }
    if (!listed) {
        addEntry({nullptr, stage, waiting, needsRepeats}, qs(stage),
                 needsRepeats ? "Needs several runs"
                 : waiting    ? "Not run yet"
                              : "Nothing found")
            ->setForeground(1, waiting ? palette().link().color() : colour::muted());
    }
}

QTreeWidgetItem* AnalysisView::addEntry(const Entry& entry, const QString& left,
                                        const QString& right) {
    auto* item = new QTreeWidgetItem(list_, {left, right});
    item->setData(0, Qt::UserRole, qulonglong{entries_.size()});
    item->setToolTip(0, plainTip(left));
    item->setToolTip(1, plainTip(right));
    item->setSizeHint(0, {0, fontMetrics().height() + 4});
    entries_.push_back(entry);
    return item;
}

const AnalysisView::Entry* AnalysisView::entryOf(const QTreeWidgetItem* item) const {
    const QVariant index = item ? item->data(0, Qt::UserRole) : QVariant();
    return index.isValid() ? &entries_[index.toULongLong()] : nullptr;
}

void AnalysisView::showEntry(const Entry& entry) {
    clearLayout(page_);
    if (entry.finding) {
        describeFinding(*page_, *entry.finding, document_);
    } else {
        page_->addWidget(makeHeading(qs(entry.stage), 1.1));
    }
    if (entry.waiting) {
        const auto measurements = shownLaunch_->missing(entry.waiting->measurements);
        std::vector<std::string> names;
        for (const Measurement measurement : measurements) {
            names.emplace_back(nameOf(measurement));
        }
        const QString why = shownLaunch_->whyMissing(entry.waiting->measurements);
        page_->addWidget(makeLabel(
            !why.isEmpty()
                ? why
                : qs(fmt::format("This stage {} the {} pass, which runs the program again.",
                                 entry.finding ? "knows more with" : "needs",
                                 join(names, " and the ")))));
        page_->addWidget(makeButton("Run This Stage",
                                    [this, id = shownLaunch_->facts.id, measurements] {
                                        Q_EMIT document_.analysisWanted(id, measurements);
                                    }),
                         0, Qt::AlignLeft);
    } else if (entry.needsRepeats) {
        page_->addWidget(makeLabel(
            "This stage compares runs, and the program was timed once. Profile it again with "
            "3 or more timed runs (Ctrl+N)."));
    } else if (!entry.finding) {
        page_->addWidget(makeLabel("This stage ran, and has nothing to report."));
    }
    page_->addStretch();
}

} // namespace wg::ui
