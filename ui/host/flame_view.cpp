#include "ui/host/flame_view.h"

#include "core/analysis/judged_parts.h"

#include <QCheckBox>

#include <utility>

namespace wg::ui {

HostScope HostScope::of(const Document& document) {
    if (const auto& excerpt = document.excerpt()) {
        return {excerpt->interval, "the measured " + formatTime(excerpt->interval.duration())};
    }
    if (const JudgedGpu* gpu = leadingGpuWithSteps(document.analysis()->gpus)) {
        return {gpu->steps.afterWarmUp(), "the steps after the warm-up"};
    }
    return {allTime, "the whole run"};
}

FlameView::FlameView(Document& document)
    : document_(document), onlyIdle_(new QCheckBox("Only while the GPU is idle")),
      allFrames_(new QCheckBox("All frames")) {
    onlyIdle_->setObjectName("Only idle");
    allFrames_->setObjectName("All frames");
    allFrames_->setToolTip("Also the frames and the threads of the framework and the system");
    note_->setObjectName("Flame note");
    note_->setForegroundRole(QPalette::PlaceholderText);
    note_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    QBoxLayout* tools = makeRow({onlyIdle_, allFrames_, note_}, 4);
    tools->setSpacing(12);
    tools->setStretchFactor(note_, 1);
    auto* column = makeColumn(content(), 0, 0);
    column->setContentsMargins(8, 0, 8, 0);
    column->addLayout(tools);
    column->addWidget(makeScrolling(graph_), 1);
    setFocusProxy(graph_);

    for (QCheckBox* choice : {onlyIdle_, allFrames_}) {
        connect(choice, &QCheckBox::toggled, this, &View::invalidate);
    }
    for (const auto change : {&Document::excerptChanged, &Document::analysisAdvanced}) {
        connect(&document, change, this, &View::invalidate);
    }
    connect(&document, &Document::sessionChanged, this, [this] {
        building_.cancel();
        shown_.reset();
        invalidate();
    });
}

void FlameView::showTime(Interval time) {
    if (std::exchange(givenTime_, time) != time) {
        invalidate();
    }
}

void FlameView::rebuild() {
    const SessionPointer& open = document_.open();
    if (!open || hostTraceOf(open->session.trace).threads.empty()) {
        return showReason(
            "The host's threads were not sampled",
            "Choose samples of the host under What to Record when you profile the program.");
    }
    HostScope scope = HostScope::of(document_);
    if (givenTime_) {
        scope = {*givenTime_, "this " + formatTime(givenTime_->duration())};
    }
    const FlameScope wanted{.time = scope.time,
                            .onlyIdle = onlyIdle_->isChecked(),
                            .showsAllFrames = allFrames_->isChecked()};
    if (std::exchange(shown_, wanted) == wanted) {
        return;
    }
    note_->setText("Adding up…");
    building_.run(
        [open, wanted](const std::stop_token& stop) {
            return std::make_shared<const Flame>(buildFlame(open->session.trace, wanted, stop));
        },
        [this, scope](std::shared_ptr<const Flame> flame) { showFlame(std::move(flame), scope); },
        [this](const QString& message) {
            showReason("The samples cannot be read", message);
            document_.reportDamage(message);
        });
}

void FlameView::showFlame(std::shared_ptr<const Flame> flame, const HostScope& scope) {
    if (flame->front().children.empty()) {
        note_->setText(qs(fmt::format("No such sample lies in {}.", scope.words)));
    } else {
        note_->setText(
            qs(fmt::format("Where each thread was in {}. A double click zooms.", scope.words)));
    }
    graph_->setFlame(std::move(flame), &hostTraceOf(document_.open()->session.trace));
    owner_ = document_.open();
    showContent();
}

} // namespace wg::ui
