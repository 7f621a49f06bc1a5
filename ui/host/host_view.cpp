#include "ui/host/host_view.h"

#include "ui/host/host_source_view.h"

namespace wg::ui {

HostView::HostView(Document& document) : QSplitter(Qt::Vertical) {
    auto* flame = new FlameView(document);
    auto* source = new HostSourceView(document);
    addWidget(flame);
    addWidget(source);
    setChildrenCollapsible(false);
    constexpr int ofFlame = 2000, ofSource = 3000; // only their ratio counts
    setSizes({ofFlame, ofSource});
    setFocusProxy(source);

    flame->graph().onFrameChosen = [source](const HostFrame& frame) {
        if (frame.owner == HostFrame::User) {
            source->showLine(frame.file, frame.line);
        }
    };
    connect(&document, &Document::hostLineWanted, source, &HostSourceView::showLine);
    connect(&document, &Document::sessionChanged, this, [&document, flame] {
        const SessionPointer& open = document.open();
        flame->setHidden(open && hostTraceOf(open->session.trace).threads.empty() &&
                         hasHostCode(open->session.trace));
    });
}

bool hasHostCode(const Trace& trace) {
    return hostTraceOf(trace).frames.size() > 1;
}

std::function<void()> leadToHostLine(Document& document, const std::string& file, int line) {
    return [&document, file, line] {
        Q_EMIT document.viewWanted(ViewId::Host);
        Q_EMIT document.hostLineWanted(file, line);
    };
}

} // namespace wg::ui
