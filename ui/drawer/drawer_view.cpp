#include "ui/drawer/drawer_view.h"

#include "core/report/table.h"
#include "core/timeline/questions.h"
#include "core/timeline/range_questions.h"
#include "core/timeline/work_origin.h"
#include "ui/common/theme.h"
#include "ui/drawer/glance_pane.h"
#include "ui/drawer/origin_pane.h"
#include "ui/drawer/properties_pane.h"
#include "ui/drawer/totals_pane.h"
#include "ui/host/flame_view.h"
#include "ui/ranges/range_tree_view.h"

#include <QKeyEvent>
#include <QTabBar>

#include <utility>

namespace wg::ui {
namespace {

/// "3 kernels (1.2 ms), no copies, 5 calls (40 µs)"
std::string describeTotalsOfAll(const Trace& summary) {
    Totals kernels, copies, memsets, calls;
    for (const Series& series : summary.series) {
        switch (series.kind) {
        case EventKind::Kernel: kernels.include(series.ownTotals()); break;
        case EventKind::Copy: copies.include(series.ownTotals()); break;
        case EventKind::Memset: memsets.include(series.ownTotals()); break;
        case EventKind::RuntimeCall:
        case EventKind::DriverCall: calls.include(series.ownTotals()); break;
        default: break;
        }
    }
    std::vector<std::string> parts;
    const auto add = [&](const Totals& sum, std::string_view one, std::string_view many) {
        if (sum.count == 0) {
            parts.push_back(fmt::format("no {}", many));
        } else {
            parts.push_back(
                fmt::format("{} ({})", counted(sum.count, one, many), formatTime(sum.total)));
        }
    };
    add(kernels, "kernel", "kernels");
    add(copies, "copy", "copies");
    if (memsets.count > 0) {
        add(memsets, "memset", "memsets");
    }
    add(calls, "call", "calls");
    return join(parts, ", ");
}

} // namespace

DrawerView::DrawerView(Document& document)
    : document_(document), tabs_(new QTabBar), tree_(new RangeTreeView(document)),
      flame_(new FlameView(document)),
      totals_{new TotalsPane(document, Totalled::Kernels, "Kernels in the range"),
              new TotalsPane(document, Totalled::Copies, "Copies in the range"),
              new TotalsPane(document, Totalled::Calls, "Calls in the range")} {
    addPane("At a Glance", new GlancePane(document));
    addPane("Ranges", tree_);
    addPane("Kernels", totals_[0]);
    addPane("Copies", totals_[1]);
    addPane("Calls", totals_[2]);
    addPane("Host", flame_);
    addPane("Properties", new PropertiesPane(document));
    addPane("Launched From", new OriginPane(document));
    auto* column = makeColumn(content(), 0, 0);
    column->addLayout(makeHeader());
    column->addWidget(panes_, 1);
    column->addStretch();
    setFocusProxy(tabs_);
    setAccessibleName("Details of the selection");

    connect(tabs_, &QTabBar::currentChanged, this, [this](int place) {
        chosenTab_[subject()] = offered_.at(place);
        panes_->setCurrentIndex(offered_.at(place));
    });
    connect(&document, &Document::eventChanged, this, [this] { follow(false); });
    connect(&document, &Document::excerptChanged, this, [this] {
        // That a measurement has gone is no reason to open the drawer again.
        if (document_.excerpt() || !isHidden()) {
            follow(true);
        }
    });
    connect(&document, &Document::sessionChanged, this, [this] {
        summing_.cancel();
        for (TotalsPane* pane : totals_) {
            pane->setSummary(nullptr);
        }
    });
    if (subject() == Subject::Nothing) {
        hide();
    }
}

QSize DrawerView::sizeHint() const {
    constexpr int lines = 17;
    return {0, lines * fontMetrics().height()};
}

QSize DrawerView::minimumSizeHint() const {
    constexpr int lines = 5;
    return {0, lines * fontMetrics().height()};
}

void DrawerView::addPane(const QString& title, QWidget* pane) {
    pane->setWindowTitle(title);
    panes_->addWidget(pane);
}

QBoxLayout* DrawerView::makeHeader() {
    title_->setObjectName("Drawer title");
    title_->setFont(scaledFont(1.08, true));
    details_->setObjectName("Drawer details");
    details_->setForegroundRole(QPalette::PlaceholderText);
    details_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    tabs_->setObjectName("Drawer tabs");
    tabs_->setAccessibleName("What to show of the selection");
    tabs_->setDocumentMode(true);
    tabs_->setDrawBase(false);
    tabs_->setExpanding(false);
    tabs_->setUsesScrollButtons(false);
    toKernel_ = makeButton("Open Kernel", [this] { Q_EMIT document_.viewWanted(ViewId::Summary); });
    toKernel_->setToolTip("Go to this kernel's page (Enter)");
    toFindings_ = makeButton("Findings", [this] { Q_EMIT document_.viewWanted(ViewId::Overview); });
    toFindings_->setToolTip("Go to the Overview, which is now about the measured time");
    toMeasured_ = makeIconButton(
        "back", "Show the measured time here again", [this] { follow(true); }, "Measured Time");
    QToolButton* close =
        makeIconButton("close", "Close the drawer until the next selection", [this] { hide(); });
    close->setObjectName("Close drawer");

    QBoxLayout* row =
        makeRow({title_, details_, toMeasured_, tabs_, toKernel_, toFindings_, close});
    row->setContentsMargins(12, 2, 4, 2);
    row->setSpacing(10);
    row->setStretchFactor(details_, 1);
    return row;
}

void DrawerView::follow(bool prefersMeasured) {
    prefersMeasured_ = prefersMeasured;
    if (subject() == Subject::Nothing) {
        hide();
    }
    invalidate();
    if (subject() != Subject::Nothing) {
        show();
    }
}

DrawerView::Subject DrawerView::subject() const {
    const auto& event = document_.selectedEvent();
    if (document_.excerpt() && (prefersMeasured_ || !event)) {
        return Subject::Measured;
    }
    if (!event) {
        return Subject::Nothing;
    }
    switch (event->kind) {
    case EventKind::Kernel: return Subject::Kernel;
    case EventKind::Copy:
    case EventKind::Memset: return Subject::OtherWork;
    case EventKind::Range:
    case EventKind::GpuRange: return Subject::Range;
    default: return Subject::OtherEvent;
    }
}

void DrawerView::rebuild() {
    summing_.cancel();
    const Subject shown = subject();
    toKernel_->setVisible(shown == Subject::Kernel);
    toFindings_->setVisible(shown == Subject::Measured);
    toMeasured_->setVisible(shown != Subject::Measured && document_.excerpt());
    if (shown == Subject::Nothing) {
        return;
    }
    if (shown == Subject::Measured) {
        const auto& [interval, summary] = *document_.excerpt();
        title_->setText(qs("Measured " + formatTime(interval.duration())));
        title_->setToolTip({});
        return showContents({{.time = interval}, std::make_shared<const Session>(summary)}, "");
    }
    const Event event = *document_.selectedEvent();
    describeEvent(event);
    switch (shown) {
    case Subject::Kernel: return offerTabs({Glance, Properties, Origin});
    case Subject::OtherWork: return offerTabs({Properties, Origin});
    case Subject::Range: return sumUpRange(event);
    default: return offerTabs({Properties});
    }
}

void DrawerView::describeEvent(const Event& event) {
    const OpenSession& open = *document_.open();
    const Series& series = open.session.trace.seriesOf(event);
    std::string name = labelOf(series);
    std::vector<std::string> details{formatTime(event.duration())};
    if (event.isLaunch()) {
        name = kernelLabel(series.name, open.analysis.variants.numberOf(series));
        details = {fmt::format("launch {}", event.id)};
    }
    if (event.bytes() > 0) {
        details.push_back(formatBytes(event.bytes()));
    }
    if (const Track& track = open.session.trace.trackOf(event); track.lane != 0) {
        details.push_back(describeTrack(track));
    }
    constexpr std::size_t longestTitle = 56;
    title_->setText(qs(clipped(printable(name), longestTitle)));
    title_->setToolTip(plainTip(qs(series.name)));
    details_->setText(qs(join(details, " · ")));
    details_->setToolTip({});
}

void DrawerView::sumUpRange(const Event& range) {
    // From one range to the next, the tabs stay as they are until the new totals are known.
    if (std::ranges::count(offered_, Tree) == 0) {
        offerTabs({});
    }
    const auto sumUp = [open = document_.open(), range](const std::stop_token& stop) {
        const Trace& trace = open->session.trace;
        const auto onHost =
            range.kind == EventKind::GpuRange ? hostRangeOf(trace, range, stop) : range;
        if (!onHost) {
            return Contents{};
        }
        return Contents{RangeScope::of(*onHost),
                        std::make_shared<const Session>(
                            Session{.trace = summarizeRange(trace, *onHost, stop)})};
    };
    const auto showSums = [this, range](const Contents& contents) {
        if (!contents.summary) {
            return offerTabs({Properties});
        }
        const char* where = range.kind == EventKind::GpuRange ? " on the GPU" : "";
        showContents(contents,
                     fmt::format("{}{} · from its thread: ", formatTime(range.duration()), where));
    };
    summing_.run(sumUp, showSums, document_.damageReporter());
}

void DrawerView::showContents(const Contents& contents, const std::string& lead) {
    const Trace& summary = contents.summary->trace;
    details_->setText(qs(lead + describeTotalsOfAll(summary)));
    details_->setToolTip(plainTip(details_->text()));

    std::vector<Tab> offered;
    if (contents.scope.range || hasRanges(summary)) {
        tree_->showScope(contents.scope);
        offered.push_back(Tree);
    }
    for (int tab = Kernels; TotalsPane* pane : totals_) {
        pane->setSummary(contents.summary);
        if (pane->hasRows()) {
            offered.push_back(static_cast<Tab>(tab));
        }
        ++tab;
    }
    if (!hostTraceOf(document_.open()->session.trace).threads.empty()) {
        flame_->showTime(contents.scope.time);
        offered.push_back(Host);
    }
    if (contents.scope.range) {
        offered.push_back(Properties);
    }
    offerTabs(offered);
}

void DrawerView::offerTabs(const std::vector<Tab>& offered) {
    const QSignalBlocker notTheUsersChoice(tabs_);
    if (std::exchange(offered_, offered) != offered) {
        while (tabs_->count() > 0) {
            tabs_->removeTab(0);
        }
        for (const Tab tab : offered) {
            tabs_->addTab(panes_->widget(tab)->windowTitle());
        }
    }
    panes_->setVisible(!offered.empty());
    if (offered.empty()) {
        return;
    }
    Tab current = offered.front();
    if (const auto chosen = chosenTab_.find(subject());
        chosen != chosenTab_.end() && std::ranges::count(offered, chosen->second) > 0) {
        current = chosen->second;
    }
    tabs_->setCurrentIndex(static_cast<int>(std::ranges::find(offered, current) - offered.begin()));
    panes_->setCurrentIndex(current);
}

void DrawerView::keyPressEvent(QKeyEvent* event) {
    const bool isEnter = event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter;
    if (isEnter && subject() == Subject::Kernel) {
        Q_EMIT document_.viewWanted(ViewId::Summary);
    } else {
        View::keyPressEvent(event);
    }
}

} // namespace wg::ui
