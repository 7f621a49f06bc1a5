#include "ui/source/code_pane.h"

#include "ui/common/theme.h"

#include <QHeaderView>
#include <QPainter>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QStyledItemDelegate>

namespace wg::ui {
namespace {

class CodeDelegate : public QStyledItemDelegate {
public:
    CodeDelegate(const CodeModel& model, QObject* parent)
        : QStyledItemDelegate(parent), model_(model) {}

    void paint(QPainter* painter, const QStyleOptionViewItem& given,
               const QModelIndex& index) const override {
        QStyleOptionViewItem option = given;
        initStyleOption(&option, index);
        const bool selected = option.state.testFlag(QStyle::State_Selected);
        painter->save();
        painter->setClipRect(option.rect, Qt::IntersectClip);
        painter->fillRect(option.rect,
                          selected ? option.palette.highlight() : option.backgroundBrush);
        painter->setPen(option.palette.text().color());
        const QRect box = option.rect.adjusted(4, 0, -4, 0);
        if (index.column() == CodeModel::Code) {
            paintCode(*painter, box, index.row());
        } else {
            if (index.column() == CodeModel::Samples) {
                paintHeat(*painter, box, index.row());
            }
            painter->setFont(option.font);
            painter->drawText(box, static_cast<int>(option.displayAlignment), option.text);
        }
        painter->restore();
    }

    QSize sizeHint(const QStyleOptionViewItem& option,
                   const QModelIndex& /*index*/) const override {
        return {0, std::max(option.fontMetrics.height(), QFontMetrics(font_).height()) + 3};
    }

private:
    void paintCode(QPainter& painter, QRect box, int line) const {
        QTextLayout layout(model_.codeOf(line), font_);
        layout.setFormats(model_.formatsOf(line));
        layout.beginLayout();
        const QTextLine only = layout.createLine();
        layout.endLayout();
        const qreal height = only.height();
        layout.draw(&painter, QPointF(box.left() + 4, box.top() + (box.height() - height) / 2));
    }

    void paintHeat(QPainter& painter, QRect box, int line) const {
        const double room = box.width() - painter.fontMetrics().horizontalAdvance("00.0%") - 4;
        double left = box.left();
        for (int group = 0; const double heat : model_.heatOf(line)) {
            painter.fillRect(QRectF(left, box.top() + 3, heat * room, box.height() - 6),
                             colourOf(static_cast<StallGroup>(group++)));
            left += heat * room;
        }
    }

    const CodeModel& model_;
    QFont font_ = codeFont();
};

class MarkedScrollBar : public QScrollBar {
public:
    explicit MarkedScrollBar(const CodeModel& model) : model_(model) {}

protected:
    void paintEvent(QPaintEvent* event) override {
        QScrollBar::paintEvent(event);
        QStyleOptionSlider option;
        initStyleOption(&option);
        const QRect groove = style()->subControlRect(QStyle::CC_ScrollBar, &option,
                                                     QStyle::SC_ScrollBarGroove, this);
        QPainter painter(this);
        for (const auto& [line, heat] : model_.hotLines()) {
            if (heat >= 0.1) {
                painter.fillRect(
                    QRectF(groove.left() + 2,
                           groove.top() + (groove.height() - 2.0) * line / model_.rowCount({}),
                           groove.width() - 4, 2),
                    colour::faded(colour::red, 0.4 + 0.6 * heat));
            }
        }
    }

private:
    const CodeModel& model_;
};

} // namespace

QColor colourOf(StallGroup group) {
    using namespace colour;
    return std::array{green, deepBlue, orange, purple, yellow, grey}.at(
        static_cast<std::size_t>(group));
}

CodePane::CodePane(const QString& name) {
    setObjectName(name);
    setAccessibleName(name);
    setModel(&model_);
    setItemDelegate(new CodeDelegate(model_, this));
    setVerticalScrollBar(new MarkedScrollBar(model_));
    setRootIsDecorated(false);
    setUniformRowHeights(true);
    setFrameShape(QFrame::NoFrame);
    header()->setMinimumSectionSize(10);
    header()->setStretchLastSection(false);
    connect(&model_, &QAbstractItemModel::modelReset, this, &CodePane::fitColumns);
}

void CodePane::fitColumns() {
    const QFontMetrics bold(scaledFont(1, true));
    const int lines = model_.rowCount({}), step = std::max(1, lines / 1000);
    for (int column = 0; column < CodeModel::ColumnCount; ++column) {
        setColumnHidden(column, !model_.hasFigures(static_cast<CodeModel::Column>(column)));
        const QFontMetrics metrics = column == CodeModel::Code    ? QFontMetrics(codeFont())
                                     : column == CodeModel::Place ? fontMetrics()
                                                                  : bold;
        int width = fontMetrics().horizontalAdvance(
            model_.headerData(column, Qt::Horizontal, Qt::DisplayRole).toString());
        for (int line = lines - 1; line >= 0 && column != CodeModel::Samples; line -= step) {
            width = std::max(
                width, metrics.horizontalAdvance(model_.index(line, column).data().toString()));
        }
        if (column == CodeModel::Samples) {
            width += 2 * fontMetrics().height();
        }
        setColumnWidth(column, width + (column == CodeModel::Code ? 16 : 10));
    }
}

void CodePane::showLine(int line) {
    const QScopedValueRollback quiet(quiet_, true);
    const QModelIndex index = model_.index(line, 0);
    const int top = visualRect(index).top(), margin = 2 * fontMetrics().height();
    if (index != currentIndex().siblingAtColumn(0) &&
        (top < 0 || top > viewport()->height() - margin)) {
        scrollTo(index, PositionAtCenter);
    }
    selectionModel()->setCurrentIndex(index, QItemSelectionModel::ClearAndSelect |
                                                 QItemSelectionModel::Rows);
    centring_ = !isVisible();
}

void CodePane::resizeEvent(QResizeEvent* event) {
    QTreeView::resizeEvent(event);
    if (centring_ || !viewport()->rect().intersects(visualRect(currentIndex()))) {
        scrollTo(currentIndex(), PositionAtCenter);
    }
    centring_ = centring_ && !isVisible();
}

bool CodePane::find(const QString& text, bool forwards) {
    const int lines = model_.rowCount({}), from = currentIndex().row();
    for (int distance = 1; distance <= lines; ++distance) {
        if (const int line = (from + 2 * lines + (forwards ? distance : -distance)) % lines;
            model_.codeOf(line).contains(text, Qt::CaseInsensitive)) {
            showLine(line);
            onLineChosen(line);
            return true;
        }
    }
    return false;
}

/// Only up and down: a click on the code must not push the figures out of view.
void CodePane::scrollTo(const QModelIndex& index, ScrollHint hint) {
    const int left = horizontalScrollBar()->value();
    QTreeView::scrollTo(index, hint);
    horizontalScrollBar()->setValue(left);
}

void CodePane::currentChanged(const QModelIndex& current, const QModelIndex& previous) {
    QTreeView::currentChanged(current, previous);
    if (!quiet_ && current.isValid() && current.row() != previous.row()) {
        onLineChosen(current.row());
    }
}

} // namespace wg::ui
