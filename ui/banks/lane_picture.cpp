#include "ui/banks/lane_picture.h"

#include "core/base/text.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>

#include <fmt/format.h>

#include <bit>

namespace wg::ui {
namespace {

constexpr int leastRowHeight = 6;

/// A broadcast is told by its round shape too, so that one in a colliding bank still shows.
void paintCell(QPainter& painter, QRectF box, bool collides, bool broadcast) {
    painter.setPen(Qt::NoPen);
    painter.setBrush(collides ? colour::orange : broadcast ? colour::green : colour::blue);
    const double radius = broadcast ? std::min(box.width(), box.height()) / 2 : 1;
    painter.drawRoundedRect(box, radius, radius);
}

} // namespace

void LanePicture::setMap(const LanePattern& pattern, AccessKind kind) {
    pattern_ = pattern;
    kind_ = kind;
    map_ = mapLanes(pattern, kind);
    setAccessibleDescription(qs(map_.sentence));
    setMinimumHeight(4 * fontMetrics().height() + map_.rows * leastRowHeight);
    update();
}

QRectF LanePicture::grid() const {
    const double line = fontMetrics().height(),
                 left = fontMetrics().horizontalAdvance("Wavefront") + 16, top = 1.5 * line;
    const double lanes = fontMetrics().horizontalAdvance("Lanes 00-00") + 16;
    return {left, top, std::min(width() - left - lanes, 70 * line),
            std::min(height() - top - 2.2 * line, 1.8 * line * map_.rows)};
}

QRectF LanePicture::boxOf(int row, int column, int width) const {
    const QRectF all = grid();
    const double across = all.width() / columns(), down = all.height() / std::max(1, map_.rows);
    return QRectF(all.left() + column * across, all.top() + row * down, width * across, down)
        .adjusted(0.5, 0.5, -0.5, -0.5);
}

void LanePicture::paintFrame(QPainter& painter) const {
    const QRectF all = grid();
    const double line = fontMetrics().height();
    painter.setPen(colour::muted());
    painter.drawText(QRectF(0, 0, all.left() - 8, all.top()), Qt::AlignRight | Qt::AlignVCenter,
                     isShared() ? "Bank" : "Bytes");
    painter.drawText(QRectF(all.right() + 8, 0, width(), all.top()), Qt::AlignVCenter, "Lanes");
    const int columnStep = boxOf(0, 0).width() > fontMetrics().horizontalAdvance("00") + 4 ? 1 : 4;
    for (int column = 0; column < columns(); column += columnStep) {
        painter.drawText(
            QRectF(boxOf(0, column).left(), 0, boxOf(0, column).width(), all.top()),
            static_cast<int>(Qt::AlignCenter) | Qt::TextDontClip,
            isShared()
                ? QString::number(column)
                : QString("%1–%2").arg(column * sectorBytes).arg((column + 1) * sectorBytes - 1));
    }
    std::vector<std::uint32_t> lanes(map_.rows);
    for (const auto& cell : map_.cells) {
        lanes[cell.row] |= cell.lanes;
    }
    const auto rowStep = static_cast<int>(std::bit_ceil(
        static_cast<unsigned>(0.85 * line / std::max(1.0, boxOf(0, 0).height() + 1) + 1)));
    for (int row = 0; row < map_.rows; ++row) {
        for (int column = 0; column < columns(); ++column) {
            painter.fillRect(boxOf(row, column), colour::faded(palette().mid().color(), 0.4));
        }
        if (row % rowStep != 0) {
            continue;
        }
        const QRectF box = boxOf(row, 0);
        const QString name = !isShared() ? QString("Line %1").arg(row + 1)
                             : row == 0  ? "Wavefront 1"
                                         : QString::number(row + 1);
        painter.drawText(QRectF(0, box.top(), all.left() - 4, box.height()),
                         static_cast<int>(Qt::AlignRight | Qt::AlignVCenter) | Qt::TextDontClip,
                         name);
        painter.drawText(QRectF(all.right() + 8, box.top(), width(), box.height()),
                         static_cast<int>(Qt::AlignVCenter) | Qt::TextDontClip,
                         fontMetrics().elidedText(qs(describeLanes(lanes[row])), Qt::ElideRight,
                                                  static_cast<int>(width() - all.right() - 8)));
    }
}

void LanePicture::paintLegend(QPainter& painter) const {
    const double line = fontMetrics().height();
    QRectF swatch(8, grid().bottom() + 0.8 * line, line * 0.85, line * 0.85);
    const auto add = [&](const QString& text, bool collides, bool broadcast) {
        paintCell(painter, swatch, collides, broadcast);
        painter.setPen(colour::muted());
        painter.drawText(swatch.translated(line * 1.15, 0),
                         static_cast<int>(Qt::AlignVCenter) | Qt::TextDontClip, text);
        swatch.translate(2 * line + fontMetrics().horizontalAdvance(text), 0);
    };
    add(isShared() ? "A lane with its bank to itself" : "Used", false, false);
    add(isShared() ? "Collision" : "Moved, but not used", true, false);
    if (isShared()) {
        add("Broadcast: lanes share a word, for free", false, true);
    }
}

void LanePicture::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setFont(scaledFont(0.92));
    paintFrame(painter);
    paintLegend(painter);
    for (const auto& cell : map_.cells) {
        const QRectF box = boxOf(cell.row, cell.column, cell.width);
        paintCell(painter, box, isShared() ? cell.collides : cell.usedBytes < sectorBytes,
                  isShared() && cell.isBroadcast());
        if (!isShared()) {
            paintCell(painter,
                      {box.topLeft(),
                       QSizeF(box.width() * std::min(cell.usedBytes, sectorBytes) / sectorBytes,
                              box.height())},
                      false, false);
        }
        QString text = qs(describeLanes(cell.lanes));
        if (painter.fontMetrics().horizontalAdvance(text) > box.width()) {
            text = cell.isBroadcast() ? QString("×%1").arg(std::popcount(cell.lanes)) : "";
        }
        painter.setPen(colour::ink);
        if (box.height() >= 0.7 * fontMetrics().height()) {
            painter.drawText(box, static_cast<int>(Qt::AlignCenter) | Qt::TextDontClip, text);
        }
    }
}

bool LanePicture::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip) {
        return QWidget::event(event);
    }
    const auto& help = *static_cast<QHelpEvent*>(event);
    std::string text;
    for (const auto& cell : map_.cells) {
        if (boxOf(cell.row, cell.column, cell.width).contains(help.pos())) {
            text = fmt::format("{} {}\n", cell.isBroadcast() ? "Lanes" : "Lane",
                               describeLanes(cell.lanes)) +
                   (isShared()
                        ? fmt::format("Byte {}, bank {}, wavefront {}",
                                      formatCount(pattern_.address[std::countr_zero(cell.lanes)]),
                                      cell.column, cell.row + 1)
                        : fmt::format("{} of 32 bytes used, in the line at {:+} B", cell.usedBytes,
                                      map_.lineStarts[cell.row]));
        }
    }
    QToolTip::showText(help.globalPos(), plainTip(qs(text)), this);
    return true;
}

} // namespace wg::ui
