#include "ui/drawer/glance_pane.h"

#include "core/analysis/roof.h"
#include "core/report/tables.h"
#include "core/report/text_parts.h"
#include "ui/common/prose.h"
#include "ui/common/theme.h"
#include "ui/drawer/drawer_parts.h"
#include "ui/findings/problem_card.h"
#include "ui/launched_from/origin_cards.h"

#include <QTimer>

namespace wg::ui {
namespace {

/// How the cards share the width.
constexpr int figuresStretch = 3, otherCardStretch = 4;

QString describeResources(const LaunchShape& shape) {
    std::vector<std::string> parts{describeShape(shape)};
    if (shape.registers > 0) {
        parts.push_back(counted(shape.registers, "register"));
    }
    if (const double shared = 1.0 * shape.staticShared + shape.dynamicShared; shared > 0) {
        parts.push_back(formatBytes(shared) + " shared");
    }
    return qs(join(parts, " · "));
}

} // namespace

GlancePane::GlancePane(Document& document)
    : LaunchView(document), cards_(makeCardRow(content(), "The kernel at a glance")) {
    connect(&document, &Document::sessionChanged, this, [this] { reading_.cancel(); });
    // The next launch mostly comes at once. If not, the last one's figures must not stand for it.
    const auto followSelection = [this] {
        if (isWaiting_ != isBehindSelection()) {
            invalidate();
        }
    };
    connect(&document, &Document::eventChanged, this, [this, followSelection] {
        constexpr int patience = 100; // milliseconds
        QTimer::singleShot(isWaiting_ ? 0 : patience, this, followSelection);
    });
}

bool GlancePane::isBehindSelection() const {
    const auto& event = document_.selectedEvent();
    return event && event->isLaunch() && document_.launch() &&
           document_.launch()->facts.id != event->id;
}

Action GlancePane::goTo(ViewId view, std::optional<std::size_t> row) {
    return [this, view, row] {
        if (row) {
            document_.selectRow(*row);
        }
        Q_EMIT document_.viewWanted(view);
    };
}

void GlancePane::rebuild() {
    reading_.cancel();
    clearLayout(cards_);
    isWaiting_ = isBehindSelection();
    if (isWaiting_) {
        return showReason("Reading the launch…", {});
    }
    if (explainNoLaunch()) {
        return;
    }
    const OpenLaunch& launch = *document_.launch();
    const LaunchGlance glance = glanceAt(launch.facts, launch.findings);
    const bool isAnalysed = launch.missing().size() < launchMeasurements.size();
    const bool hasProgram = !launch.facts.session.recording.command.program.empty();

    cards_->addWidget(makeFiguresCard(glance), figuresStretch);
    if (!glance.problems.empty()) {
        cards_->addWidget(makeTopProblemCard(glance), otherCardStretch);
    } else if (isAnalysed) {
        cards_->addWidget(makeNoProblemCard(glance), otherCardStretch);
    }
    if (glance.hottest) {
        cards_->addWidget(makeHottestLineCard(*glance.hottest), otherCardStretch);
    } else if (hasProgram) {
        cards_->addWidget(makeAnalysisCard(), otherCardStretch);
    }
    constexpr int cardsInARow = 3;
    addOriginCards(cardsInARow - cards_->count());
    showContent();
}

Card* GlancePane::makeFiguresCard(const LaunchGlance& glance) {
    const LaunchFacts& launch = document_.launch()->facts;
    auto* card = new Card;
    card->setObjectName("Kernel's figures");
    auto* figures = new QHBoxLayout;
    figures->setSpacing(2 * cardGap);
    figures->addWidget(
        makeFigure(qs(formatTime(launch.duration())), "on the GPU", goTo(ViewId::Summary)));
    if (glance.shareOfRoof) {
        QWidget* roof = makeFigure(qs(formatPercent(*glance.shareOfRoof)), "of its roof",
                                   goTo(ViewId::Summary));
        roof->setAccessibleDescription(qs(glance.roofline->title));
        figures->addWidget(roof);
    }
    figures->addStretch();
    card->body().addLayout(figures);
    if (glance.limiter) {
        card->body().addWidget(makeLinks({{qs(glance.limiter->title), goTo(ViewId::Summary)}}));
    }
    card->body().addWidget(makeLabel(describeResources(launch.series.shape)));
    if (const Series& alike = launch.series; alike.count > 1) {
        card->body().addWidget(makeMutedLabel(qs(fmt::format(
            "{} alike on this stream, from {} to {}", counted(alike.count, "launch", "launches"),
            formatTime(alike.shortest), formatTime(alike.longest)))));
    }
    if (glance.doubt) {
        QLabel* doubt = makeLabel(qs(glance.doubt->title));
        doubt->setStyleSheet("color: " + colour::problemText().name());
        doubt->setToolTip(plainTip(qs(glance.doubt->explanation)));
        card->body().addWidget(doubt);
    }
    card->body().addStretch();
    return card;
}

/// The line of source, or else the instruction.
QLabel* GlancePane::makeSourceOf(const CodeLink& code) {
    const LaunchFacts& launch = document_.launch()->facts;
    std::string source = sourceAt(launch.session, code);
    if (source.empty()) {
        source = launch.profile.rows[code.row].instruction->text;
    }
    return makeCodeLine(qs(source));
}

Card* GlancePane::makeTopProblemCard(const LaunchGlance& glance) {
    const Finding& problem = *glance.problems.front();
    const std::size_t count = glance.problems.size();
    auto* card = new Card(count == 1 ? "Its problem" : QString("Top problem of %1").arg(count));
    card->setObjectName("Top problem");
    card->setStripe(colour::problem);
    QLabel* title = makeLineLink(qs(problem.title), goTo(ViewId::Summary));
    title->setFont(scaledFont(1, true));
    card->body().addWidget(title);
    if (const QString gain = describeGainRange(problem); !gain.isEmpty()) {
        QLabel* saving = makeLabel(gain);
        saving->setWordWrap(false);
        card->body().addLayout(makeRow({saving, makeGainBadge(problem), nullptr}));
    }
    if (problem.code) {
        const CodeLink& code = *problem.code;
        card->body().addWidget(makeLineLink(qs(code.text), goTo(ViewId::Source, code.row)));
        const bool isShownBeside = glance.hottest && glance.hottest->code.text == code.text;
        if (!isShownBeside) {
            card->body().addWidget(makeSourceOf(code));
        }
    }
    if (!problem.advice.empty()) {
        card->body().addWidget(makeFittedText(qs(problem.advice)), 1);
    }
    card->body().addStretch();
    return card;
}

Card* GlancePane::makeNoProblemCard(const LaunchGlance& glance) {
    auto* card = new Card("No problem found");
    if (glance.shareOfRoof.value_or(0) >= nearItsRoof) {
        card->setStripe(colour::good);
        card->body().addWidget(makeProse(qs(glance.roofline->advice)));
    } else if (!document_.launch()->missing().empty()) {
        card->body().addWidget(
            makeMutedLabel("Not every check could run, as some measurements are missing."));
    } else {
        card->body().addWidget(makeMutedLabel("No check found a change that would gain much."));
    }
    card->body().addWidget(makeLineLink("See the checks", goTo(ViewId::Summary)));
    card->body().addStretch();
    return card;
}

Card* GlancePane::makeHottestLineCard(const HottestLine& line) {
    auto* card = new Card("Hottest line");
    card->body().addWidget(makeLineLink(qs(line.code.text), goTo(ViewId::Source, line.code.row)));
    card->body().addWidget(makeSourceOf(line.code));
    const std::string share =
        fmt::format("{} of {} are here. ", formatPercent(line.share),
                    counted(document_.launch()->facts.total.samples, "sample"));
    card->body().addWidget(makeFittedText(qs(share + line.reason)), 1);
    return card;
}

/// For a launch without samples: why, and the way to get them.
Card* GlancePane::makeAnalysisCard() {
    const LaunchPointer launch = document_.launch();
    const std::set<Measurement> missing = launch->missing();
    const bool hasNothing = missing.size() == launchMeasurements.size();
    auto* card = new Card(hasNothing ? "Not analysed" : "No hottest line");
    card->setObjectName("Analysis offer");
    const bool canRun = document_.whyNoRuns().isEmpty() && !launch->facts.series.isWholeGraph();
    QString text = launch->whyMissing(std::array{Measurement::Samples});
    if (!missing.contains(Measurement::Samples)) {
        text = "No sample was taken while it ran.";
    } else if (!canRun) {
        text = (text + " " + document_.whyNoRuns()).trimmed();
    } else if (text.isEmpty()) {
        text = qs(launch->whatAnalysisDoes());
    }
    card->body().addWidget(makeMutedLabel(text));
    if (canRun && !missing.empty()) {
        const auto analyse = [this, id = launch->facts.id, missing] {
            Q_EMIT document_.analysisWanted(id, missing);
        };
        card->body().addWidget(makeButton("Analyse This Kernel", analyse), 0, Qt::AlignLeft);
    }
    if (const LaunchId sibling = hasNothing ? analysedSiblingOf(launch->facts) : 0) {
        card->body().addWidget(
            makeLineLink(QString("Launch %1 of this kernel is analysed").arg(sibling),
                         [this, sibling] { document_.pickLaunch(sibling); }));
    }
    card->body().addStretch();
    return card;
}

/// Where little was measured, what the host was doing says most about a kernel.
void GlancePane::addOriginCards(int count) {
    if (count == 0) {
        return;
    }
    auto* place = new QWidget; // so that the other cards do not move when these come
    QBoxLayout* row = makeRow({});
    row->setSpacing(cards_->spacing());
    place->setLayout(row);
    cards_->addWidget(place, count * otherCardStretch);
    const Event launch = document_.launch()->facts.event;
    reading_.run(
        [open = document_.open(), launch](const std::stop_token& stop) {
            return originOf(open->session.trace, launch, stop);
        },
        [this, row, launch, count](const WorkOrigin& origin) {
            if (origin.ranges.empty() || count > 1) {
                row->addWidget(makeLaunchCallCard(document_, launch, origin), 1);
            }
            if (!origin.ranges.empty()) {
                row->addWidget(makeRangesAroundCard(document_, origin), 1);
            }
        },
        document_.damageReporter());
}

} // namespace wg::ui
