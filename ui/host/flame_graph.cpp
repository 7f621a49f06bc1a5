#include "ui/host/flame_graph.h"

#include "core/base/text.h"
#include "ui/common/colours.h"
#include "ui/common/widgets.h"

#include <fmt/format.h>

#include <QKeyEvent>
#include <QPainter>
#include <QToolTip>

namespace wg::ui {

FlameGraph::FlameGraph() {
    setObjectName("Flame graph");
    setAccessibleName("Flame graph of the host's threads");
    setFocusPolicy(Qt::StrongFocus);
}

void FlameGraph::setFlame(std::shared_ptr<const Flame> flame, const HostCatalogue* host) {
    flame_ = std::move(flame);
    host_ = host;
    current_ = 0;
    zoomTo(0);
}

int FlameGraph::rowHeight() const {
    return fontMetrics().height() + 6;
}

/// Threads lie below each other and share one scale, as their times run side by side.
void FlameGraph::layOut() {
    const Flame& flame = *flame_;
    boxes_.clear();
    int row = 0;
    if (zoomed_ != 0) {
        for (auto node = flame[zoomed_].parent; node != 0; node = flame[node].parent) {
            const int top = static_cast<int>(flame[node].depth - 1) * rowHeight();
            boxes_.push_back({node, {0, top, width(), rowHeight()}});
        }
        row = placeTree(zoomed_, static_cast<int>(flame[zoomed_].depth - 1), width());
    } else {
        Nanoseconds longest = 0;
        for (const std::uint32_t thread : flame[0].children) {
            longest = std::max(longest, flame[thread].time);
        }
        for (const std::uint32_t thread : flame[0].children) {
            row = placeTree(thread, row, width() * ratio(flame[thread].time, longest));
        }
    }
    setMinimumHeight(row * rowHeight());
    update();
}

int FlameGraph::placeTree(std::uint32_t top, int row, double width) {
    constexpr double narrowest = 2;
    struct Pending {
        std::uint32_t node;
        int row;
        double left;
    };
    const Flame& flame = *flame_;
    const double scale = ratio(width, flame[top].time);
    int end = row;
    for (std::vector<Pending> pending{{top, row, 0}}; !pending.empty();) {
        const Pending next = pending.back();
        pending.pop_back();
        const double span = scale * static_cast<double>(flame[next.node].time);
        if (span < narrowest) {
            continue;
        }
        const int left = qRound(next.left);
        boxes_.push_back(
            {next.node,
             {left, next.row * rowHeight(), qRound(next.left + span) - left, rowHeight()}});
        end = std::max(end, next.row + 1);
        double childLeft = next.left;
        for (const std::uint32_t child : flame[next.node].children) {
            pending.push_back({child, next.row + 1, childLeft});
            childLeft += scale * static_cast<double>(flame[child].time);
        }
    }
    return end;
}

QRect FlameGraph::boxOf(std::uint32_t node) const {
    const auto box = std::ranges::find(boxes_, node, &Box::node);
    return box == boxes_.end() ? QRect() : box->area;
}

std::optional<std::uint32_t> FlameGraph::nodeAt(QPoint point) const {
    for (const Box& box : boxes_) {
        if (box.area.contains(point)) {
            return box.node;
        }
    }
    return std::nullopt;
}

QColor FlameGraph::fillOf(const FlameNode& node) const {
    const HostFrame& frame = host_->frames[node.frame];
    return frame.owner == HostFrame::System ? colour::other : colour::ofName(frame.function);
}

void FlameGraph::paintEvent(QPaintEvent* event) {
    constexpr int padding = 5;
    QPainter painter(this);
    const QFontMetrics metrics = fontMetrics();
    for (const Box& box : boxes_) {
        if (!box.area.intersects(event->rect())) {
            continue;
        }
        const FlameNode& node = (*flame_)[box.node];
        const QRect area = box.area.adjusted(0, 0, -1, -1);
        const bool isThread = node.frame == 0;
        if (!isThread) {
            painter.fillRect(area, fillOf(node));
        }
        if (box.node == current_) {
            painter.setPen(QPen(palette().text(), hasFocus() ? 2 : 1));
            painter.drawRect(area.adjusted(1, 1, -1, -1));
        }
        // A thread's label is a heading, and may be wider than its time.
        const QRect room = isThread ? QRect(padding, area.top(), width(), area.height())
                                    : area.adjusted(padding, 0, -padding, 0);
        if (room.width() < 3 * metrics.averageCharWidth()) {
            continue;
        }
        QString label = qs(printable(node.label));
        if (const QString timed = label + "  " + qs(formatTime(node.time));
            metrics.horizontalAdvance(timed) <= room.width()) {
            label = timed;
        }
        painter.setPen(isThread ? colour::muted() : colour::ink);
        painter.drawText(room, Qt::AlignVCenter,
                         metrics.elidedText(label, Qt::ElideRight, room.width()));
    }
}

QString FlameGraph::describe(std::uint32_t node) const {
    const Flame& flame = *flame_;
    std::uint32_t thread = node;
    while (flame[thread].depth > 1) {
        thread = flame[thread].parent;
    }
    const FlameNode& shown = flame[node];
    const std::string place =
        shown.frame == 0 ? shown.label : wg::describe(host_->frames[shown.frame]);
    return qs(
        fmt::format("{}\n{}, which is {} of its thread's time. The thread slept for {} of it.",
                    printable(place), formatTime(shown.time),
                    formatPercent(ratio(shown.time, flame[thread].time)),
                    formatPercent(1 - ratio(shown.running, shown.time))));
}

bool FlameGraph::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip) {
        return QWidget::event(event);
    }
    const auto& help = static_cast<QHelpEvent&>(*event);
    if (const auto node = nodeAt(help.pos())) {
        QToolTip::showText(help.globalPos(), plainTip(describe(*node)), this, boxOf(*node));
    }
    return true;
}

void FlameGraph::resizeEvent(QResizeEvent* /*event*/) {
    layOut();
}

void FlameGraph::choose(std::uint32_t node) {
    current_ = node;
    setAccessibleDescription(describe(node));
    update();
    if (QWidget* viewport = parentWidget()) {
        if (auto* area = qobject_cast<QScrollArea*>(viewport->parentWidget())) {
            area->ensureVisible(0, boxOf(node).center().y(), 0, rowHeight());
        }
    }
    if (const HostFrameId frame = (*flame_)[node].frame; frame != 0 && onFrameChosen) {
        onFrameChosen(host_->frames[frame]);
    }
}

void FlameGraph::zoomTo(std::uint32_t node) {
    zoomed_ = node;
    layOut();
}

void FlameGraph::mousePressEvent(QMouseEvent* event) {
    if (const auto node = nodeAt(event->pos())) {
        choose(*node);
    }
}

void FlameGraph::mouseDoubleClickEvent(QMouseEvent* event) {
    const std::uint32_t node = nodeAt(event->pos()).value_or(0);
    zoomTo(node == zoomed_ ? 0 : node);
}

std::optional<std::uint32_t> FlameGraph::neighbourOfCurrent(int direction) const {
    const bool isThread = (*flame_)[current_].depth == 1;
    const QRect from = boxOf(current_);
    std::optional<std::uint32_t> nearest;
    int least = INT_MAX;
    for (const Box& box : boxes_) {
        const bool isAlike =
            isThread ? (*flame_)[box.node].depth == 1 : box.area.top() == from.top();
        const QPoint way = box.area.topLeft() - from.topLeft();
        const int distance = direction * (isThread ? way.y() : way.x());
        if (isAlike && distance > 0 && distance < least) {
            least = distance;
            nearest = box.node;
        }
    }
    return nearest;
}

void FlameGraph::keyPressEvent(QKeyEvent* event) {
    const FlameNode& node = (*flame_)[current_];
    std::optional<std::uint32_t> next;
    switch (event->key()) {
    case Qt::Key_Up: next = node.parent; break;
    case Qt::Key_Down: next = node.children.empty() ? 0 : node.children.front(); break;
    case Qt::Key_Left: next = neighbourOfCurrent(-1); break;
    case Qt::Key_Right: next = neighbourOfCurrent(1); break;
    case Qt::Key_Return:
    case Qt::Key_Enter: return zoomTo(current_);
    case Qt::Key_Escape:
        if (zoomed_ != 0) {
            return zoomTo(0);
        }
        [[fallthrough]];
    default: return QWidget::keyPressEvent(event);
    }
    if (next && !boxOf(*next).isEmpty()) {
        choose(*next);
    }
}

} // namespace wg::ui
