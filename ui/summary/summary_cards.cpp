#include "ui/summary/summary_cards.h"

#include "core/analysis/dashboard.h"
#include "core/analysis/roof.h"
#include "ui/common/icons.h"
#include "ui/common/prose.h"
#include "ui/common/theme.h"

#include <algorithm>

namespace wg::ui {
namespace {

QWidget* makeHeadlineTile(const HeadlineFigure& figure) {
    auto* tile = new QWidget;
    tile->setObjectName(qs(figure.caption) + " figure");
    tile->setToolTip(plainTip(qs(figure.explanation)));
    auto* column = makeColumn(tile, 0, 0);
    const auto addLine = [&](const std::string& text, const QFont& font, QPalette::ColorRole ink) {
        QLabel* label = makeElidedLabel();
        label->setText(qs(text));
        label->setFont(font);
        label->setForegroundRole(ink);
        column->addWidget(label);
    };
    addLine(figure.caption, scaledFont(0.9), QPalette::PlaceholderText);
    addLine(figure.value, scaledFont(1.35, true), QPalette::Text);
    addLine(figure.detail, scaledFont(1), QPalette::PlaceholderText);
    return tile;
}

/// An icon and a bold line, over a sentence or two.
Card* makeRemarkCard(const QString& iconName, const QColor& ink, const QString& title,
                     const QString& text) {
    auto* card = new Card;
    card->setAccessibleName(title);
    QBoxLayout* row = makeRow({makeIconLabel(iconName, ink)});
    row->addWidget(makeHeading(title, 1.1), 1);
    card->body().addLayout(row);
    card->body().addWidget(makeProse(text));
    return card;
}

/// One of the same kernel, variant and shape if there is one, and else any of the same name.
std::optional<LaunchId> analysedRelativeOf(const OpenLaunch& launch) {
    const Session& session = launch.facts.session;
    const Variants& variants = launch.owner->analysis.variants;
    std::optional<LaunchId> namesake;
    for (const auto& [id, profile] : session.profiles) {
        const Series& series = session.trace.seriesOf(session.trace.launch(id));
        if (series.name != launch.facts.series.name || !hasFigures(profile)) {
            continue;
        }
        if (LikeLaunches::of(series, variants) == LikeLaunches::of(launch.facts.series, variants)) {
            return id;
        }
        namesake = id;
    }
    return namesake;
}

} // namespace

Card* makeHeadlineCard(const OpenLaunch& launch) {
    // In characters. A longer value gets more, and a shorter line of figures leaves the rest free.
    constexpr int tileWidth = 14, lineWidth = 6 * tileWidth;
    auto* card = new Card;
    card->setObjectName("Headline");
    card->body().setContentsMargins(12, 7, 12, 7);
    QBoxLayout* row = makeRow({});
    row->setSpacing(2 * cardGap);
    int free = lineWidth;
    for (const HeadlineFigure& figure : headlineOf(launch.facts, launch.findings)) {
        const int width = std::max(tileWidth, static_cast<int>(characterCount(figure.value)));
        row->addWidget(makeHeadlineTile(figure), width);
        free -= width;
    }
    if (free > 0) {
        row->addStretch(free);
    }
    card->body().addLayout(row);
    return card;
}

Card* makeDoubtCard(const Finding& doubt) {
    Card* card = makeRemarkCard("problem", colour::problemText(), "Read first: " + qs(doubt.title),
                                qs(doubt.explanation));
    card->setObjectName("Doubt");
    return card;
}

Card* makeNoProblemCard(const OpenLaunch& launch) {
    const auto share = shareOfRoofIn(launch.findings);
    if (share >= nearItsRoof) {
        Card* card = makeRemarkCard(
            "passed", colour::goodText(),
            qs(fmt::format("Well tuned: it runs at {} of its roof", formatPercent(*share))),
            qs(findingOfRule(launch.findings, "roofline")->advice));
        card->setStripe(colour::good);
        return card;
    }
    QString text = "No check found a cause that you can change, and that is worth changing.";
    if (launch.facts.duration() < shortestTunableLaunch) {
        text += " Much of so short a launch is its start and its end, which no tuning removes.";
    } else if (share) {
        text += " It is not near its roof, though: the limiter and the stalls show where the time "
                "goes.";
    }
    if (!launch.missing().empty()) {
        text += " Not everything was measured.";
    }
    return makeRemarkCard("note", colour::muted(), "No problem found", text);
}

Card* makeMissingCard(const QString& lack, Document& document) {
    const LaunchPointer launch = document.launch();
    const bool canRun = document.whyNoRuns().isEmpty() && !launch->facts.series.isWholeGraph();
    QStringList sentences{lack, launch->whyMissing(launchMeasurements),
                          canRun ? qs(launch->whatAnalysisDoes()) : document.whyNoRuns()};
    sentences.removeAll("");
    auto* card = new Card;
    card->setObjectName("Not measured");
    QBoxLayout* row = makeRow({makeIconLabel("note", colour::muted())});
    row->addWidget(makeLabel(sentences.join(' ')), 1);
    card->body().addLayout(row);

    if (!hasFigures(launch->facts.profile)) {
        if (const auto relative = analysedRelativeOf(*launch)) {
            row->addWidget(makeButton(QString("Show Analysed Launch %1").arg(*relative),
                                      [&document, relative] { document.pickLaunch(*relative); }));
        }
    }
    if (canRun) {
        row->addWidget(makeButton("Analyse This Kernel", [&document, launch] {
            Q_EMIT document.analysisWanted(launch->facts.id, launch->missing());
        }));
    } else if (launch->facts.session.recording.command.program.empty()) {
        row->addWidget(
            makeButton("Profile a Program…", [&document] { Q_EMIT document.programWanted(); }));
    }
    return card;
}

} // namespace wg::ui
