#include "ui/launched_from/stack_card.h"

#include "core/timeline/host_lines.h"
#include "ui/common/theme.h"
#include "ui/drawer/drawer_parts.h"
#include "ui/host/host_view.h"

#include <QGridLayout>

#include <ranges>

namespace wg::ui {
namespace {

constexpr std::size_t mostFramesShown = 200;

QString explainNoStack(const Document& document) {
    const Command& command = document.open()->session.recording.command;
    if (command.program.empty()) {
        return "This session has no call stacks. Warpglass can record them when it runs a program.";
    }
    if (command.selection.recordsStacks()) {
        return "No stack was recorded for this launch.";
    }
    return "To get it, choose the host's stacks under What to Record when you profile the program.";
}

QGridLayout* makeFrameGrid() {
    auto* grid = new QGridLayout;
    grid->setHorizontalSpacing(cardGap);
    grid->setVerticalSpacing(3);
    return grid;
}

QLayout* listFrames(const std::vector<StackFrame>& stack) {
    QGridLayout* grid = makeFrameGrid();
    grid->setColumnStretch(0, 1);
    grid->setColumnStretch(1, 1);
    for (int row = 0; const StackFrame& frame : stack | std::views::take(mostFramesShown)) {
        QLabel* function = makeLine(qs(frame.function));
        function->setFont(codeFont());
        if (!frame.hasLine) { // most likely a library's
            function->setForegroundRole(QPalette::PlaceholderText);
        }
        QLabel* place = makeLine(qs(frame.place.substr(frame.place.rfind('/') + 1)));
        place->setToolTip(plainTip(qs(frame.place)));
        place->setForegroundRole(QPalette::PlaceholderText);
        grid->addWidget(function, row, 0);
        grid->addWidget(place, row++, 1);
    }
    return grid;
}

std::vector<StackFrame> allFramesOf(const HostCatalogue& host, HostStackId stack) {
    std::vector<StackFrame> frames;
    for (const HostFrameId id : host.framesOf(stack)) {
        const HostFrame& frame = host.frames[id];
        frames.push_back({.function = frame.function,
                          .place = frame.file.empty()
                                       ? frame.module
                                       : fmt::format("{}:{}", frame.file, frame.line),
                          .hasLine = frame.owner != HostFrame::System});
    }
    return frames;
}

/// Returns false if the stack has none. Each leads to the page of the host.
bool addOwnLines(QBoxLayout& body, Document& document, HostStackId stack) {
    const HostTrace& host = hostTraceOf(document.open()->session.trace);
    std::vector<HostFrameId> lines = host.framesOf(stack);
    std::erase_if(lines, [&](HostFrameId id) { return host.frames[id].owner != HostFrame::User; });
    if (lines.empty()) {
        return false;
    }
    QGridLayout* grid = makeFrameGrid();
    grid->setColumnStretch(0, 1);
    grid->setColumnStretch(1, 2);
    for (int row = 0; const HostFrameId id : lines | std::views::take(mostFramesShown)) {
        const HostFrame& frame = host.frames[id];
        QLabel* link = makeLineLink(qs(placeOf(frame) + ", in " + frame.function),
                                    leadToHostLine(document, frame.file, frame.line));
        link->setToolTip(plainTip(qs(describe(frame))));
        QLabel* source = makeLine(qs(sourceOf(host, frame)));
        source->setFont(codeFont());
        grid->addWidget(link, row, 0);
        grid->addWidget(source, row++, 1);
    }
    body.addLayout(grid);
    return true;
}

void addHostStacks(QBoxLayout& body, Document& document, const HostOrigin& origin) {
    if (origin.forward != 0) {
        body.addWidget(makeMutedLabel("It is part of the backward pass of this forward line:"));
        addOwnLines(body, document, origin.forward);
    }
    const bool hasOwnLines = addOwnLines(body, document, origin.stack);
    const auto frames = allFramesOf(hostTraceOf(document.open()->session.trace), origin.stack);
    auto* all = new Fold(qs("All " + counted(frames.size(), "frame")),
                         [frames](QBoxLayout& inside) { inside.addLayout(listFrames(frames)); });
    body.addLayout(makeRow({&all->handle(), nullptr}));
    body.addWidget(all);
    all->setOpen(!hasOwnLines && origin.forward == 0);
}

} // namespace

Card* makeStackCard(Document& document, const WorkOrigin& origin) {
    auto* card = new Card("Call stack");
    if (origin.onHost.stack != 0 || origin.onHost.forward != 0) {
        addHostStacks(card->body(), document, origin.onHost);
    } else if (origin.stack.empty()) {
        card->body().addWidget(makeMutedLabel(explainNoStack(document)));
    } else {
        card->body().addLayout(listFrames(origin.stack));
    }
    card->body().addStretch();
    return card;
}

} // namespace wg::ui
