// The levels of memory, with the traffic into each and how busy it is.
#include "core/base/text.h"
#include "ui/charts/charts.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"

#include <QPainter>

namespace wg::ui {
namespace {

/// The first two levels stand side by side under the kernel; the others follow under the second.
class HierarchyDiagram : public QWidget {
public:
    explicit HierarchyDiagram(Chart chart) : chart_(std::move(chart)) {
        setFixedHeight(static_cast<int>(topOf(chart_.points.size() - 1) + boxHeight()) + 2);
    }

protected:
    void paintEvent(QPaintEvent* /*event*/) override {
        QPainter painter(this);
        painter.setRenderHint(QPainter::Antialiasing);
        const double half = std::min(width(), 32 * line()) / 2.0;
        const QRectF kernel(1, 4, 2 * half - 2, 1.5 * line());
        paintBox(painter, kernel, "Kernel", -1, false);
        double largest = 1;
        for (const auto& point : chart_.points) {
            largest = std::max(largest, point.y);
        }
        for (std::size_t level = 0; level < chart_.points.size(); ++level) {
            const ChartPoint& point = chart_.points[level];
            const QRectF box(level == 0 ? 1 : half + 4, topOf(level), half - 5, boxHeight());
            const double thickness = 1 + 14 * point.y / largest, x = box.left() + line();
            const QRectF link(x - thickness / 2, box.top() - gap(), thickness, gap());
            painter.fillRect(link, colour::blue);
            painter.setPen(palette().text().color());
            painter.drawText(QRectF(x + line(), link.top(), half, gap()), Qt::AlignVCenter,
                             qs(formatBytes(point.y)));
            QString text = qs(point.label);
            if (point.x >= 0) {
                text += (text.contains('\n') ? ", " : "\n") + qs(formatPercent(point.x / 100)) +
                        " busy";
            }
            paintBox(painter, box, text, point.x / 100, point.marked);
        }
    }

private:
    int line() const { return fontMetrics().height(); }
    double gap() const { return 1.6 * line(); }
    double boxHeight() const { return 2.8 * line(); }
    double topOf(std::size_t level) const {
        return 4 + 1.5 * line() + gap() +
               (level > 1 ? static_cast<double>(level - 1) * (boxHeight() + gap()) : 0);
    }

    void paintBox(QPainter& painter, QRectF box, const QString& text, double busy,
                  bool marked) const {
        painter.setPen(QPen(marked ? colour::orange : colour::grey, marked ? 2 : 1));
        painter.setBrush(palette().alternateBase());
        painter.drawRoundedRect(box, 3, 3);
        if (busy > 0) {
            painter.fillRect(QRectF(box.left() + 1, box.bottom() - 5,
                                    (box.width() - 2) * std::min(1.0, busy), 4),
                             marked ? colour::orange : colour::blue);
        }
        painter.setPen(palette().text().color());
        painter.drawText(box.adjusted(0, 0, 0, busy < 0 ? 0 : -3), Qt::AlignCenter, text);
    }

    Chart chart_;
};

} // namespace

QWidget* makeHierarchyDiagram(const Chart& chart) {
    return new HierarchyDiagram(chart);
}

} // namespace wg::ui
