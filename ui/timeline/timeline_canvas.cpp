#include "ui/timeline/timeline_canvas.h"

#include "core/report/tables.h"
#include "core/timeline/questions.h"
#include "ui/common/widgets.h"
#include "ui/timeline/timeline_painter.h"

#include <QHelpEvent>
#include <QScrollBar>
#include <QToolTip>

#include <cmath>

namespace wg::ui {
namespace {

constexpr int scrollSteps = 1 << 24;
constexpr double shortestSpan = 50; // nanoseconds
constexpr double zoomForANotch = 1.4, zoomForAKey = 1.6;
/// A graph's call starts more work than arrows could show.
constexpr std::size_t mostArrows = 64;
/// A press that moves further than this, in pixels, is a drag and not a click.
constexpr int longestClick = 4;

/// How far the view may go: all events, and a little room on both sides.
std::pair<double, double> limitsOf(const Timeline& timeline) {
    const double room =
        std::max(shortestSpan, 0.02 * static_cast<double>(timeline.whole.duration()));
    return {static_cast<double>(timeline.whole.start) - room,
            static_cast<double>(timeline.whole.duration()) + 2 * room};
}

std::string describe(const Trace& trace, const Event& event) {
    const Series& series = trace.seriesOf(event);
    std::string text = labelOf(series) + "\n" + formatTime(event.duration());
    if (event.isLaunch()) {
        return text + fmt::format(", launch {}\n{}", event.id, describeShape(series.shape));
    }
    if (isGpuWork(event.kind)) {
        return text + fmt::format(", {} at {}", formatBytes(event.bytes()),
                                  formatRate(ratio(event.bytes() * 1e9, event.duration())));
    }
    if (event.kind == EventKind::Allocation || event.kind == EventKind::Release) {
        return series.name + " of " + formatBytes(event.bytes());
    }
    return text;
}

/// `counter` is a series of it. Only the memory in use is derived.
std::string describe(Extremes values, const Series& counter) {
    const auto format = [&](std::int64_t value) {
        return counter.isDerived() ? formatBytes(value) : formatNumber(value);
    };
    std::string text = format(values.lowest);
    if (values.highest != values.lowest) {
        text += " to " + format(values.highest);
    }
    return counter.name + ": " + text;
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
    fetching_.cancel();
    scene_.reset();
    verticalScrollBar()->setValue(0);
    if (document_.open()) {
        scene_ = std::make_unique<TimelineScene>(document_.open(), font());
        showInterval(scene_->timeline().gpuWork);
    }
}

/// A fetch that is under way goes on while any of it is still wanted, or steady zooming would never
/// let one end. Each ends with a repaint, which asks for what is missing by then.
void TimelineCanvas::fetchMissingTiles() {
    const auto missing = scene_->missingTiles();
    if (missing.empty() || !document_.damage().isEmpty()) {
        fetching_.cancel();
        return;
    }
    const bool someAreOnTheirWay =
        fetching_.isBusy() &&
        std::ranges::find_first_of(missing, tilesOnTheirWay_) != missing.end();
    if (someAreOnTheirWay) {
        return;
    }
    tilesOnTheirWay_ = missing;
    fetching_.run([open = document_.open(), missing](
                      const std::stop_token& stop) { return readTiles(*open, missing, stop); },
                  [this](const std::vector<TilePointer>& tiles) {
                      scene_->addTiles(tiles);
                      viewport()->update();
                  },
                  document_.damageReporter());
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
    const Event event = *scene.selected;
    if (scene.xOf(event.end) < scene.labelWidth() || scene.xOf(event.start) > scene.size.width()) {
        setView(static_cast<double>(event.start) - scene.span / 3, scene.span);
    }
    if (const auto strip = scene.stripOf(event, scene.selectedStrip); strip && isVisible()) {
        scene.selectedStrip = *strip;
        scrollTo(*strip);
    }
    linking_.run(
        [open = document_.open(), event](const std::stop_token& stop) {
            return correlatedEvents(open->session.trace, event, mostArrows, stop);
        },
        [this](std::vector<Event> linked) {
            scene_->linked = std::move(linked);
            viewport()->update();
        },
        document_.damageReporter());
}

/// By as little as brings it into view.
void TimelineCanvas::scrollTo(std::size_t strip) {
    const int room = scene_->size.height() - scene_->rulerHeight();
    const int atTheTop = static_cast<int>(strip) * scene_->stripHeight();
    const int atTheBottom = atTheTop + scene_->stripHeight() - room;
    verticalScrollBar()->setValue(std::min(atTheTop, std::max(scene_->scroll, atTheBottom)));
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
        const auto time = static_cast<double>(scene_->selected->start);
        if (std::abs(time - centre) < scene_->span / 2) {
            centre = time;
        }
    }
    zoomAt(centre, factor);
}

void TimelineCanvas::zoomToSelection() {
    if (scene_->measured) {
        showInterval(*scene_->measured, 0.1);
    } else if (scene_->selected) {
        showInterval(scene_->selected->time(), 1);
    }
}

void TimelineCanvas::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(viewport());
    if (scene_) {
        fetchMissingTiles();
        paintTimeline(*scene_, painter, palette());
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

std::optional<Event> TimelineCanvas::eventAt(QPoint point) try {
    return scene_->eventAt(point);
} catch (const Error& error) {
    document_.reportDamage(error.what());
    return std::nullopt;
}

QString TimelineCanvas::tipAt(QPoint point) {
    const auto strip = scene_->stripAt(point.y());
    if (!strip) {
        return point.y() < scene_->rulerHeight() ? "Drag here to measure a range" : "";
    }
    const TimelineRow& row = scene_->rowOf(*strip);
    if (point.x() < scene_->labelWidth()) {
        return qs(row.label);
    }
    const Trace& trace = scene_->trace();
    std::vector<std::string> lines;
    if (const auto event = eventAt(point)) {
        lines.push_back(describe(trace, *event));
    }
    if (const auto values = scene_->counterAt(*strip, point.x())) {
        lines.push_back(describe(*values, trace.series[trace.rows[row.counter].series.front()]));
    }
    return qs(join(lines, "\n"));
}

bool TimelineCanvas::viewportEvent(QEvent* event) {
    if (event->type() != QEvent::ToolTip || !scene_) {
        return QAbstractScrollArea::viewportEvent(event);
    }
    const auto& help = *static_cast<QHelpEvent*>(event);
    const QRect staysWithin(help.pos() - QPoint(2, 2), QSize(5, 5));
    QToolTip::showText(help.globalPos(), plainTip(tipAt(help.pos())), viewport(), staysWithin);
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
        zoomAt(scene_->timeAt(event->position().x()), std::pow(zoomForANotch, notches.y()));
    }
}

void TimelineCanvas::mousePressEvent(QMouseEvent* event) {
    if (!scene_ || event->button() != Qt::LeftButton) {
        return;
    }
    const bool measures =
        event->pos().y() < scene_->rulerHeight() || event->modifiers().testFlag(Qt::ShiftModifier);
    drag_ = Drag{.from = event->pos(),
                 .start = scene_->start,
                 .scroll = scene_->scroll,
                 .measures = measures};
}

void TimelineCanvas::mouseMoveEvent(QMouseEvent* event) {
    if (!drag_) {
        return;
    }
    const QPoint moved = event->pos() - drag_->from;
    drag_->moved = drag_->moved || moved.manhattanLength() > longestClick;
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
    if (!drag) {
        return;
    }
    if (!drag->moved) {
        click(event->pos());
    } else if (drag->measures) {
        measure(scene_->measured);
    }
}

void TimelineCanvas::click(QPoint point) {
    measure({});
    const auto strip = scene_->stripAt(point.y());
    if (const auto event = eventAt(point)) {
        scene_->selectedStrip = *strip;
        document_.selectEvent(*event);
    } else if (strip && scene_->rowOf(*strip).isHeading()) {
        scene_->toggleHeading(scene_->strips()[*strip].row);
    }
    setView(scene_->start, scene_->span);
}

void TimelineCanvas::mouseDoubleClickEvent(QMouseEvent* event) {
    if (scene_ && eventAt(event->pos())) {
        zoomToSelection();
    }
}

void TimelineCanvas::step(Step direction) try {
    const auto& selected = scene_->selected;
    const auto strip = selected ? scene_->stripOf(*selected, scene_->selectedStrip) : std::nullopt;
    if (!strip) {
        stepAcross(0, Step::Down, std::llround(scene_->start));
    } else if (direction == Step::Up) {
        stepAcross(*strip - 1, direction, selected->start);
    } else if (direction == Step::Down) {
        stepAcross(*strip + 1, direction, selected->start);
    } else {
        stepAlong(*strip, direction);
    }
} catch (const Error& error) {
    document_.reportDamage(error.what());
}

void TimelineCanvas::stepAlong(std::size_t strip, Step direction) {
    const EventSet lane = scene_->eventsOn(strip).value();
    const auto& from = scene_->selected;
    if (const auto next = direction == Step::Later ? lane.after(from) : lane.before(from)) {
        scene_->selectedStrip = strip;
        document_.selectEvent(*next);
    }
}

/// Goes to the first strip with events from `strip` on. Above the top one, the number wraps around
/// and so ends the search.
void TimelineCanvas::stepAcross(std::size_t strip, Step direction, Nanoseconds time) {
    const int increment = direction == Step::Down ? 1 : -1;
    for (; strip < scene_->strips().size(); strip += increment) {
        const auto lane = scene_->eventsOn(strip);
        if (const auto nearest = lane ? lane->nearest(time, allTime.duration()) : std::nullopt) {
            scene_->selectedStrip = strip;
            document_.selectEvent(*nearest);
            return;
        }
    }
}

void TimelineCanvas::measure(std::optional<Interval> range) {
    scene_->measured = range;
    document_.selectRange(range);
}

/// The first time it measures one event; after that, from there to another.
void TimelineCanvas::measureTo(Interval interval) {
    interval.include(scene_->measured.value_or(interval));
    measure(interval);
}

void TimelineCanvas::keyPressEvent(QKeyEvent* event) {
    if (!scene_) {
        return QAbstractScrollArea::keyPressEvent(event);
    }
    switch (event->key()) {
    case Qt::Key_Plus:
    case Qt::Key_Equal:
    case Qt::Key_W: return zoomBy(zoomForAKey);
    case Qt::Key_Minus:
    case Qt::Key_S: return zoomBy(1 / zoomForAKey);
    case Qt::Key_A: return setView(scene_->start - scene_->span / 5, scene_->span);
    case Qt::Key_D: return setView(scene_->start + scene_->span / 5, scene_->span);
    case Qt::Key_F: return zoomToSelection();
    case Qt::Key_G: return showInterval(scene_->timeline().gpuWork);
    case Qt::Key_Home: return showInterval(scene_->timeline().whole);
    case Qt::Key_Left: return step(Step::Earlier);
    case Qt::Key_Right: return step(Step::Later);
    case Qt::Key_Up: return step(Step::Up);
    case Qt::Key_Down: return step(Step::Down);
    case Qt::Key_L:
        if (!scene_->linked.empty()) {
            document_.selectEvent(scene_->linked.front());
        }
        break;
    case Qt::Key_M:
        if (scene_->selected) {
            measureTo(scene_->selected->time());
        }
        break;
    case Qt::Key_Escape: measure({}); break;
    default: return QAbstractScrollArea::keyPressEvent(event);
    }
    viewport()->update();
}

} // namespace wg::ui
