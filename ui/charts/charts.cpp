#include "ui/charts/charts.h"

#include "core/base/text.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"

#include <QApplication>
#include <QBarCategoryAxis>
#include <QBarSet>
#include <QChartView>
#include <QGraphicsLayout>
#include <QHorizontalStackedBarSeries>
#include <QLegendMarker>
#include <QLineSeries>
#include <QLogValueAxis>
#include <QScatterSeries>
#include <QValueAxis>

#include <cmath>

namespace wg::ui {
namespace {

std::string formatValue(double value, Chart::Unit unit) {
    return unit == Chart::Percent ? formatPercent(value / 100)
           : unit == Chart::Time  ? formatTime(value)
                                  : formatNumber(value);
}

/// Qt Charts reads every label as markup.
QString markup(const QString& text) {
    return text.toHtmlEscaped().replace(' ', "&nbsp;");
}

void addAxis(QChart& plot, QAbstractAxis* axis, Qt::Alignment side, const std::string& title = {}) {
    const QPalette palette = QApplication::palette();
    axis->setLabelsFont(scaledFont(0.95));
    axis->setLabelsColor(palette.text().color());
    axis->setLinePenColor(palette.mid().color());
    axis->setGridLineColor(palette.mid().color());
    axis->setTruncateLabels(false);
    axis->setTitleFont(scaledFont(0.95));
    axis->setTitleBrush(colour::muted());
    axis->setTitleText(qs(title).toHtmlEscaped());
    plot.addAxis(axis, side);
    for (auto* series : plot.series()) {
        series->attachAxis(axis);
    }
}

void addMarker(QChart& plot, QPointF point, const QString& name) {
    auto* marker = new QScatterSeries;
    marker->setName(name);
    marker->append(point);
    marker->setMarkerSize(11);
    marker->setColor(colour::orange);
    marker->setBorderColor(QApplication::palette().text().color());
    plot.addSeries(marker);
}

/// Qt Charts gives an axis's labels two fifths of the width at most, and cuts off the rest.
class LabelledView : public QChartView {
public:
    LabelledView(QChart* plot, int labelWidth) : QChartView(plot), labelWidth_(labelWidth) {}

protected:
    void resizeEvent(QResizeEvent* event) override {
        QChartView::resizeEvent(event);
        if (labelWidth_ > 0) {
            chart()->setPlotArea(
                QRectF(labelWidth_, 2, std::max(10, width() - labelWidth_ - 8), height() - 6));
        }
    }

private:
    int labelWidth_;
};

/// Returns the room that the labels need.
int drawBars(QChart& plot, const Chart& chart) {
    int labelWidth = 0;
    auto *plain = new QBarSet({}), *marked = new QBarSet({});
    auto* labels = new QBarCategoryAxis;
    double largest = chart.unit == Chart::Percent ? 100 : 0;
    const QFontMetrics metrics(scaledFont(0.95));
    for (auto point = chart.points.rbegin(); point != chart.points.rend(); ++point) {
        plain->append(point->marked ? 0 : point->y);
        marked->append(point->marked ? point->y : 0);
        const QString name =
            metrics.elidedText(qs(point->label), Qt::ElideMiddle, 26 * metrics.averageCharWidth());
        labelWidth =
            std::max(labelWidth, metrics.horizontalAdvance(name + "  ") + 12 +
                                     QFontMetrics(scaledFont(0.95, true))
                                         .horizontalAdvance(qs(formatValue(point->y, chart.unit))));
        // The comment keeps equal labels apart, which the axis would otherwise merge.
        labels->append(markup(name + "  ") + "<b>" + markup(qs(formatValue(point->y, chart.unit))) +
                       QString("</b><!--%1-->").arg(labels->count()));
        largest = std::max(largest, point->y);
    }
    auto* series = new QHorizontalStackedBarSeries;
    for (const auto& [set, fill] : {std::pair(plain, colour::blue), {marked, colour::orange}}) {
        set->setColor(fill);
        set->setBorderColor(Qt::transparent);
        series->append(set);
    }
    series->setBarWidth(0.7);
    plot.addSeries(series);
    addAxis(plot, labels, Qt::AlignLeft);
    labels->setGridLineVisible(false);
    labels->setLineVisible(false);
    auto* values = new QValueAxis;
    addAxis(plot, values, Qt::AlignBottom);
    values->setRange(0, largest > 0 ? largest : 1);
    values->setLabelsVisible(false);
    values->setLineVisible(false);
    values->setGridLineVisible(chart.unit == Chart::Percent);
    return labelWidth;
}

void drawCurve(QChart& plot, const Chart& chart) {
    auto* line = new QLineSeries;
    line->setPen(QPen(colour::blue, 2));
    double right = 1, top = chart.unit == Chart::Percent ? 100 : 1;
    for (const auto& point : chart.points) {
        line->append(point.x, point.y);
        right = std::max(right, point.x);
        top = std::max(top, point.y);
    }
    plot.addSeries(line);
    for (const auto& point : chart.points) {
        if (point.marked) {
            addMarker(plot, {point.x, point.y}, {});
        }
    }
    auto *across = new QValueAxis, *up = new QValueAxis;
    addAxis(plot, across, Qt::AlignBottom, chart.xLabel);
    addAxis(plot, up, Qt::AlignLeft);
    const auto divide = [](QValueAxis* axis, double end, double step, const char* format) {
        axis->setRange(0, end);
        axis->setTickType(QValueAxis::TicksDynamic);
        axis->setTickInterval(step);
        axis->setLabelFormat(format);
    };
    divide(across, right * 1.03, std::exp2(std::ceil(std::log2(right / 5))), "%g");
    divide(up, top * 1.08, top / 2, chart.unit == Chart::Percent ? "%.0f%%" : "%.3g");
}

void drawRoofline(QChart& plot, const Chart& chart) {
    constexpr double giga = 1e9;
    double left = INFINITY, right = 0, bottom = INFINITY, top = 0;
    for (const auto& point : chart.points) {
        left = std::min(left, std::pow(10, std::floor(std::log10(point.x / 3))));
        right = std::max(right, std::pow(10, std::ceil(std::log10(point.x * 3))));
        bottom = std::min(bottom, std::pow(10, std::floor(std::log10(point.y / giga / 3))));
        top = std::max(top, point.y / giga * 3);
    }
    constexpr std::array roofColours{colour::purple, colour::blue, colour::green, colour::grey};
    for (std::size_t roofs = 0; const auto& point : chart.points) {
        if (point.marked) {
            addMarker(plot, {point.x, point.y / giga}, markup(qs(point.label)));
            continue;
        }
        auto* roof = new QLineSeries;
        roof->setName(markup(qs(point.label)));
        roof->setPen(QPen(roofColours.at(roofs++ % roofColours.size()), 2));
        roof->append({{left, point.y / giga * left / point.x},
                      {point.x, point.y / giga},
                      {right, point.y / giga}});
        plot.addSeries(roof);
    }
    auto *across = new QLogValueAxis, *up = new QLogValueAxis;
    addAxis(plot, across, Qt::AlignBottom, chart.xLabel);
    addAxis(plot, up, Qt::AlignLeft, "GFLOP/s");
    if (right / left > 1e6) {
        across->setBase(100);
    }
    across->setRange(left, right);
    up->setRange(bottom, top);
    for (auto* axis : {across, up}) {
        axis->setLabelFormat("%.7g");
    }
}

/// Qt's own legend cuts its names short in a narrow view.
QLabel* makeLegend(const QChart& plot) {
    QStringList entries;
    for (const auto* series : plot.series()) {
        entries << QString("<span style='color:%1'>%2</span>&nbsp;%3")
                       .arg(static_cast<const QXYSeries*>(series)->color().name(),
                            series->type() == QAbstractSeries::SeriesTypeLine ? "■" : "●",
                            series->name());
    }
    auto* legend = makeLabel(entries.join("&nbsp;&nbsp; "));
    legend->setTextFormat(Qt::RichText);
    return legend;
}

} // namespace

QWidget* makeChart(const Chart& chart) {
    auto* widget = new QWidget;
    widget->setAccessibleName(qs(chart.title));
    auto* column = makeColumn(widget, 0, 0);
    column->addWidget(makeMutedLabel(qs(chart.title)));
    if (chart.kind == Chart::Hierarchy) {
        column->addWidget(makeHierarchyDiagram(chart));
        return widget;
    }
    auto* plot = new QChart;
    plot->setBackgroundVisible(false);
    plot->legend()->hide();
    plot->layout()->setContentsMargins(0, 0, 0, 0);
    plot->setMargins({0, 2, 6, 0});
    const int line = widget->fontMetrics().height();
    int height = 9 * line, labelWidth = 0;
    constexpr std::size_t mostBars = 20;
    if (chart.kind == Chart::Bars && chart.points.size() <= mostBars) {
        labelWidth = drawBars(*plot, chart);
        height = static_cast<int>(chart.points.size()) * (line + 5) + 6;
    } else if (chart.kind == Chart::Bars) {
        Chart curve = chart;
        for (double number = 0; auto& point : curve.points) {
            point.x = ++number;
        }
        drawCurve(*plot, curve);
    } else if (chart.kind == Chart::Curve) {
        drawCurve(*plot, chart);
    } else {
        drawRoofline(*plot, chart);
        height = 14 * line;
    }
    auto* view = new LabelledView(plot, labelWidth);
    view->setRenderHint(QPainter::Antialiasing);
    view->setBackgroundBrush(QApplication::palette().base());
    view->setFocusPolicy(Qt::NoFocus);
    view->setAttribute(Qt::WA_TransparentForMouseEvents); // so that the wheel scrolls the page
    view->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    view->setFixedHeight(height);
    column->addWidget(view);
    if (chart.kind == Chart::Roofline) {
        column->addWidget(makeLegend(*plot));
    }
    return widget;
}

} // namespace wg::ui
