#include "ui/timeline/timeline_view.h"

#include "ui/common/search_field.h"
#include "ui/timeline/timeline_canvas.h"

namespace wg::ui {

TimelineView::TimelineView(Document& document)
    : document_(document), search_(new SearchField("Find a kernel, call or range", this,
                                                   [this](bool forwards) { find(forwards); })) {
    auto* canvas = new TimelineCanvas(document);
    status_->setWordWrap(false);
    status_->setObjectName("Timeline status");
    status_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    auto* column = makeColumn(content(), 0, 0);
    column->addLayout(makeRow(
        {search_, status_, makeToolButton("−", "Zoom out (-)", [canvas] { canvas->zoomBy(0.5); }),
         makeToolButton("+", "Zoom in (+, or the wheel)", [canvas] { canvas->zoomBy(2); }),
         makeToolButton("Selection", "Zoom to the selection (F)",
                        [canvas] { canvas->zoomToSelection(); }),
         makeToolButton("GPU Work", "Zoom to the GPU's work (G)",
                        [canvas] { canvas->showInterval(canvas->scene()->timeline().gpuWork); }),
         makeToolButton("All", "Zoom to the whole run (Home)",
                        [canvas] { canvas->showInterval(canvas->scene()->timeline().whole); })},
        3));
    static_cast<QBoxLayout*>(column->itemAt(0))->setStretchFactor(status_, 1);
    column->addWidget(canvas);
    setFocusProxy(canvas);

    const auto refresh = [this] {
        searching_.cancel();
        status_->clear();
        const auto& open = document_.open();
        if (!open) {
            showReason("No timeline yet", "It appears when the program has finished.");
        } else if (open->timeline.rows.empty()) {
            showReason("Nothing was recorded", qs(join(open->session.recording.notes, "\n")));
        } else {
            showContent();
        }
    };
    connect(&document, &Document::sessionChanged, this, refresh);
    connect(&document, &Document::excerptChanged, this, &TimelineView::describeExcerpt);
    refresh();
}

void TimelineView::describeExcerpt() {
    status_->clear();
    if (!document_.excerpt()) {
        return;
    }
    std::vector<std::string> parts;
    for (const auto& [kind, one, many] : {std::tuple{EventKind::Kernel, "kernel", "kernels"},
                                          {EventKind::Copy, "copy", "copies"}}) {
        KernelTime sum;
        for (const auto& each : totalsByName(document_.excerpt()->summary.trace, {kind})) {
            sum = {sum.launches + each.count, sum.total + each.total};
        }
        parts.push_back(counted(sum.launches, one, many) +
                        (sum.launches > 0 ? " (" + formatTime(sum.total) + ")" : ""));
    }
    status_->setText(qs(join(parts, ", ") + ". More in Kernels."));
}

void TimelineView::find(bool forwards) {
    status_->clear();
    if (search_->text().isEmpty()) {
        return;
    }
    searching_.run([open = document_.open(), text = search_->text().toStdString(),
                    from = document_.selectedEvent(),
                    forwards] { return findEvent(open->session.trace, text, from, forwards); },
                   [this](std::optional<EventIndex> found) {
                       found ? document_.selectEvent(*found) : status_->setText("No match");
                   });
}

} // namespace wg::ui
