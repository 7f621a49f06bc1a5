#include "ui/timeline/timeline_canvas.h"

#include "core/report/tables.h"
#include "ui/common/widgets.h"

#include <QHelpEvent>
#include <QScrollBar>
#include <QToolTip>

#include <cmath>

namespace wg::ui {
namespace {

constexpr int scrollSteps = 1 << 24;
constexpr double shortestSpan = 50;

/// How far the view may go: all events, and a little room on both sides.
std::pair<double, double> limitsOf(const Timeline& timeline) {
    const double room =
        std::max(shortestSpan, 0.02 * static_cast<double>(timeline.whole.duration()));
    return {static_cast<double>(timeline.whole.start) - room,
            static_cast<double>(timeline.whole.duration()) + 2 * room};
}

} // namespace

TimelineCanvas::TimelineCanvas(Document& document) : document_(document) {
    setObjectName("Timeline canvas");
    setAccessibleName("Timeline");
    setFrameShape(QFrame::NoFrame);
    setFocusPolicy(Qt::StrongFocus);
    connect(&document, &Document::sessionChanged, this, &TimelineCanvas::load);
    connect(&document, &Document::eventChanged, this, &TimelineCanvas::followSelection);
    connect(&document, &Document::intervalWanted, this, [this](Interval interval) {
        measure({}); // a finding only points at its interval, and leaves the sums alone
        scene_->measured = interval;
        showInterval(interval, 0.25);
    });
    connect(horizontalScrollBar(), &QScrollBar::actionTriggered, this, [this] {
        if (!scene_) {
            return;
        }
        const auto [first, length] = limitsOf(scene_->timeline());
        scene_->start = first + length * horizontalScrollBar()->sliderPosition() / scrollSteps;
    });
}

void TimelineCanvas::load() {
    drag_.reset();
    scene_ = document_.open() ? std::make_unique<TimelineScene>(document_.open(), font()) : nullptr;
    verticalScrollBar()->setValue(0);
    if (scene_) {
        showInterval(scene_->timeline().gpuWork);
    }
}

void TimelineCanvas::followSelection() {
    linking_.cancel();
    if (!scene_) {
        return;
    }
    TimelineScene& scene = *scene_;
    scene.selected = document_.selectedEvent();
    scene.linked.clear();
    viewport()->update();
    if (!scene.selected) {
        return;
    }
    const Event& event = scene.trace().events[*scene.selected];
    if (scene.xOf(event.end) < scene.labelWidth() || scene.xOf(event.start) > scene.size.width()) {
        setView(static_cast<double>(event.start) - scene.span / 3, scene.span);
    }
    if (const auto place = scene.placeOf(*scene.selected, scene.selectedStrip);
        place && isVisible()) {
        scene.selectedStrip = place->strip;
        const int top = static_cast<int>(place->strip) * scene.stripHeight();
        verticalScrollBar()->setValue(
            std::min(top, std::max(scene.scroll, top + scene.stripHeight() + scene.rulerHeight() -
                                                     scene.size.height())));
    }
    linking_.run([open = document_.open(),
                  index = *scene.selected] { return correlatedEvents(open->session.trace, index); },
                 [this](std::vector<EventIndex> linked) {
                     constexpr std::size_t mostArrows = 64;
                     linked.resize(std::min(linked.size(), mostArrows));
                     scene_->linked = std::move(linked);
                     viewport()->update();
                 });
}

void TimelineCanvas::setView(double start, double span) {
    TimelineScene& scene = *scene_;
    const auto [first, length] = limitsOf(scene.timeline());
    scene.size = viewport()->size();
    scene.span = std::clamp(span, shortestSpan, length);
    scene.start = std::clamp(start, first, first + (length - scene.span));
    const int page = std::max(1, static_cast<int>(scrollSteps * scene.span / length));
    horizontalScrollBar()->setRange(0, scrollSteps - page);
    horizontalScrollBar()->setPageStep(page);
    horizontalScrollBar()->setSingleStep(std::max(1, page / 10));
    horizontalScrollBar()->setValue(static_cast<int>(scrollSteps * (scene.start - first) / length));
    const int room = scene.size.height() - scene.rulerHeight();
    verticalScrollBar()->setRange(0, static_cast<int>(scene.strips().size()) * scene.stripHeight() -
                                         room);
    verticalScrollBar()->setMinimum(0);
    verticalScrollBar()->setPageStep(room);
    verticalScrollBar()->setSingleStep(scene.stripHeight());
    viewport()->update();
}

void TimelineCanvas::showInterval(Interval interval, double margin) {
    const double length = std::max(shortestSpan, static_cast<double>(interval.duration()));
    setView(static_cast<double>(interval.start) - margin * length, length * (1 + 2 * margin));
}

void TimelineCanvas::zoomAt(double time, double factor) {
    const double span =
        std::clamp(scene_->span / factor, shortestSpan, limitsOf(scene_->timeline()).second);
    setView(time - (time - scene_->start) * span / scene_->span, span);
}

void TimelineCanvas::zoomBy(double factor) {
    double centre = scene_->start + scene_->span / 2;
    if (scene_->selected) {
        if (const auto time = static_cast<double>(scene_->trace().events[*scene_->selected].start);
            std::abs(time - centre) < scene_->span / 2) {
            centre = time;
        }
    }
    zoomAt(centre, factor);
}

void TimelineCanvas::zoomToSelection() {
    if (scene_->measured) {
        return showInterval(*scene_->measured, 0.1);
    }
    if (!scene_->selected) {
        return;
    }
    const Event& event = scene_->trace().events[*scene_->selected];
    showInterval({event.start, event.end}, 1);
}

void TimelineCanvas::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(viewport());
    if (scene_) {
        scene_->paint(painter, palette());
    }
}

void TimelineCanvas::resizeEvent(QResizeEvent* /*event*/) {
    if (scene_) {
        setView(scene_->start, scene_->span);
    }
}

void TimelineCanvas::scrollContentsBy(int /*dx*/, int /*dy*/) {
    if (scene_) {
        scene_->scroll = verticalScrollBar()->value();
    }
    viewport()->update();
}

QString TimelineCanvas::describe(EventIndex index) const {
    const Event& event = scene_->trace().events[index];
    const Series& series = scene_->trace().seriesOf(event);
    std::string text = labelOf(series) + "\n" + formatTime(event.duration());
    if (series.kind == EventKind::Kernel) {
        text += fmt::format(", launch {}\n{}", index + 1, describeShape(series.shape));
    } else if (memoryChange(scene_->trace(), event) != 0) {
        text = series.name + " of " + formatBytes(event.value);
    } else if (isGpuWork(series.kind)) {
        text += fmt::format(", {} at {}", formatBytes(event.value),
                            formatRate(ratio(event.value * 1e9, event.duration())));
    }
    return qs(text);
}

bool TimelineCanvas::viewportEvent(QEvent* event) {
    if (event->type() != QEvent::ToolTip || !scene_) {
        return QAbstractScrollArea::viewportEvent(event);
    }
    const auto& help = *static_cast<QHelpEvent*>(event);
    QString text;
    if (const auto index = scene_->eventAt(help.pos())) {
        text = describe(*index);
    } else if (const auto strip = scene_->stripAt(help.y());
               strip && help.x() < scene_->labelWidth()) {
        text = qs(scene_->timeline().rows[scene_->strips()[*strip].row].label);
    } else if (const auto* memory = strip ? scene_->memoryOn(*strip) : nullptr) {
        text = qs(formatBytes(memory->peakBetween(std::llround(scene_->timeAt(help.x())),
                                                  std::llround(scene_->timeAt(help.x() + 1)))) +
                  " allocated");
    } else if (help.y() < scene_->rulerHeight()) {
        text = "Drag here to measure a range";
    }
    QToolTip::showText(help.globalPos(), plainTip(text), viewport(),
                       QRect(help.pos() - QPoint(2, 2), QSize(5, 5)));
    return true;
}

void TimelineCanvas::wheelEvent(QWheelEvent* event) {
    if (!scene_ || event->position().x() < scene_->labelWidth()) {
        return QAbstractScrollArea::wheelEvent(event);
    }
    const QPointF notches = QPointF(event->angleDelta()) / 120;
    if (event->modifiers().testFlag(Qt::ShiftModifier) ||
        std::abs(notches.x()) > std::abs(notches.y())) {
        setView(scene_->start - (notches.x() + notches.y()) * scene_->span / 10, scene_->span);
    } else {
        zoomAt(scene_->timeAt(event->position().x()), std::pow(1.4, notches.y()));
    }
}

void TimelineCanvas::mousePressEvent(QMouseEvent* event) {
    if (!scene_ || event->button() != Qt::LeftButton) {
        return;
    }
    drag_ = Drag{event->pos(), scene_->start, scene_->scroll,
                 event->pos().y() < scene_->rulerHeight() ||
                     event->modifiers().testFlag(Qt::ShiftModifier)};
}

void TimelineCanvas::mouseMoveEvent(QMouseEvent* event) {
    if (!drag_) {
        return;
    }
    const QPoint moved = event->pos() - drag_->from;
    drag_->moved = drag_->moved || moved.manhattanLength() > 4;
    if (!drag_->moved) {
        return;
    }
    if (drag_->measures) {
        const Nanoseconds from = std::llround(scene_->timeAt(drag_->from.x())),
                          to = std::llround(scene_->timeAt(event->pos().x()));
        scene_->measured = Interval{std::min(from, to), std::max(from, to)};
        return viewport()->update();
    }
    viewport()->setCursor(Qt::ClosedHandCursor);
    setView(drag_->start - moved.x() * scene_->scale(), scene_->span);
    verticalScrollBar()->setValue(drag_->scroll - moved.y());
}

void TimelineCanvas::mouseReleaseEvent(QMouseEvent* event) {
    viewport()->unsetCursor();
    const auto drag = std::exchange(drag_, std::nullopt);
    if (drag && drag->moved && drag->measures) {
        measure(scene_->measured);
    }
    if (!drag || drag->moved) {
        return;
    }
    measure({});
    const auto strip = scene_->stripAt(event->pos().y());
    if (const auto index = scene_->eventAt(event->pos())) {
        scene_->selectedStrip = *strip;
        document_.selectEvent(*index);
    } else if (strip && !scene_->strips()[*strip].lane) {
        scene_->toggleHeading(scene_->strips()[*strip].row);
    }
    setView(scene_->start, scene_->span);
}

void TimelineCanvas::mouseDoubleClickEvent(QMouseEvent* event) {
    if (scene_ && scene_->eventAt(event->pos())) {
        zoomToSelection();
    }
}

void TimelineCanvas::step(int events, int strips) {
    const auto& all = scene_->strips();
    const auto place =
        scene_->selected ? scene_->placeOf(*scene_->selected, scene_->selectedStrip) : std::nullopt;
    if (!place) {
        strips = 1;
    }
    const Nanoseconds time =
        place ? scene_->trace().events[*scene_->selected].start : std::llround(scene_->start);
    for (std::size_t strip = place ? place->strip + strips : 0; strip < all.size();
         strip += strips) {
        if (!all[strip].lane) {
            continue;
        }
        const auto lane = all[strip].lane->events();
        const auto position = strips == 0
                                  ? place->position + events
                                  : all[strip].lane->nearest(time, INT64_MAX).value_or(SIZE_MAX);
        if (position >= lane.size()) {
            return;
        }
        scene_->selectedStrip = strip;
        return document_.selectEvent(lane[position]);
    }
}

void TimelineCanvas::measure(std::optional<Interval> range) {
    scene_->measured = range;
    document_.selectRange(range);
}

/// The first time it measures one event; after that, from there to another.
void TimelineCanvas::measureTo(Interval interval) {
    const Interval known = scene_->measured.value_or(interval);
    measure(Interval{std::min(known.start, interval.start), std::max(known.end, interval.end)});
}

void TimelineCanvas::keyPressEvent(QKeyEvent* event) {
    if (!scene_) {
        return QAbstractScrollArea::keyPressEvent(event);
    }
    switch (event->key()) {
    case Qt::Key_Plus:
    case Qt::Key_Equal:
    case Qt::Key_W: return zoomBy(1.6);
    case Qt::Key_Minus:
    case Qt::Key_S: return zoomBy(1 / 1.6);
    case Qt::Key_A: return setView(scene_->start - scene_->span / 5, scene_->span);
    case Qt::Key_D: return setView(scene_->start + scene_->span / 5, scene_->span);
    case Qt::Key_F: return zoomToSelection();
    case Qt::Key_G: return showInterval(scene_->timeline().gpuWork);
    case Qt::Key_Home: return showInterval(scene_->timeline().whole);
    case Qt::Key_Left: return step(-1, 0);
    case Qt::Key_Right: return step(1, 0);
    case Qt::Key_Up: return step(0, -1);
    case Qt::Key_Down: return step(0, 1);
    case Qt::Key_L:
        if (!scene_->linked.empty()) {
            document_.selectEvent(scene_->linked.front());
        }
        break;
    case Qt::Key_M:
        if (const auto index = scene_->selected) {
            measureTo({scene_->trace().events[*index].start, scene_->trace().events[*index].end});
        }
        break;
    case Qt::Key_Escape: measure({}); break;
    default: return QAbstractScrollArea::keyPressEvent(event);
    }
    viewport()->update();
}

} // namespace wg::ui
