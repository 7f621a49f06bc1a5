#include "ui/launched_from/origin_cards.h"

#include "ui/common/theme.h"
#include "ui/drawer/drawer_parts.h"

namespace wg::ui {
namespace {

QString explainDelay(const Event& work, const WorkOrigin& origin) {
    if (origin.delay < 0) {
        return "It seems to start before its call, so the clocks of the host and the GPU disagree.";
    }
    std::string text;
    if (origin.streamBusy > 0) {
        text = fmt::format("For {} of the delay, its stream was busy with earlier work.",
                           formatTime(origin.streamBusy));
    } else {
        text = "Its stream had no other work during the delay.";
    }
    if (work.graphNode()) {
        text += " It is a node of the graph that this call launched.";
    }
    return qs(text);
}

/// The outermost first, each with the shapes of its inputs. An imported trace has them as ranges
/// too, and then only the shapes of the innermost are new.
void addOperators(QBoxLayout& body, const Trace& trace, const WorkOrigin& origin) {
    const HostTrace& host = hostTraceOf(trace);
    const int place = body.count();
    for (HostOperatorId id = origin.onHost.called; id != 0; id = host.operators[id].caller) {
        const HostOperator& called = host.operators[id];
        const bool isRange = std::ranges::any_of(origin.ranges, [&](const Event& range) {
            return trace.seriesOf(range).name == called.name;
        });
        if (!isRange || (id == origin.onHost.called && !called.shapes.empty())) {
            body.insertWidget(place, makeLine(qs(called.name + "  " + called.shapes)));
        }
    }
}

} // namespace

void showEventOnTimeline(Document& document, Event event) {
    Q_EMIT document.viewWanted(ViewId::Timeline);
    Q_EMIT document.intervalWanted(event.time());
    document.selectEvent(event);
}

Card* makeLaunchCallCard(Document& document, const Event& work, const WorkOrigin& origin) {
    auto* card = new Card(work.isLaunch() ? "Launch call" : "Call");
    if (!origin.call) {
        card->body().addWidget(makeMutedLabel("The call that started it was not recorded."));
        card->body().addStretch();
        return card;
    }
    const Trace& trace = document.open()->session.trace;
    const Event call = *origin.call;
    QLabel* link = makeLineLink(qs(trace.seriesOf(call).name),
                                [&document, call] { showEventOnTimeline(document, call); });
    link->setToolTip("Show this call on the timeline");
    card->body().addWidget(link);

    auto* figures = new QHBoxLayout;
    figures->setSpacing(2 * cardGap);
    if (origin.delay >= 0) {
        figures->addWidget(makeFigure(qs(formatTime(origin.delay)), "delay until it started"));
    }
    figures->addWidget(makeFigure(qs(formatTime(call.duration())), "in the call"));
    figures->addStretch();
    card->body().addLayout(figures);
    card->body().addWidget(
        makeLabel(qs(fmt::format("Called by {}, {} into the run.",
                                 describeTrack(trace.trackOf(call)), formatTime(call.start))) +
                  " " + explainDelay(work, origin)));
    card->body().addStretch();
    return card;
}

Card* makeRangesAroundCard(Document& document, const WorkOrigin& origin) {
    auto* card = new Card("Ranges and operators around it");
    if (!origin.call) {
        card->body().addWidget(makeMutedLabel("Without the call, they are not known."));
    } else if (origin.ranges.empty() && origin.onHost.called == 0) {
        card->body().addWidget(makeMutedLabel(
            "None was open on its thread. NVTX ranges name the parts of a program here."));
    }
    constexpr int indent = 12, deepestIndent = 10;
    const Trace& trace = document.open()->session.trace;
    for (int depth = 0; const Event& range : origin.ranges) {
        QLabel* duration = makeMutedLabel(qs(formatTime(range.duration())));
        duration->setWordWrap(false);
        duration->setMinimumWidth(0);
        QLabel* link = makeLineLink(qs(trace.seriesOf(range).name),
                                    [&document, range] { showEventOnTimeline(document, range); });
        QBoxLayout* row = makeRow({link, duration});
        row->setStretchFactor(link, 1);
        row->setContentsMargins(indent * std::min(depth++, deepestIndent), 0, 0, 0);
        card->body().addLayout(row);
    }
    addOperators(card->body(), trace, origin);
    card->body().addStretch();
    return card;
}

} // namespace wg::ui
