#include "ui/common/table_view.h"

#include "core/report/export.h"
#include "ui/common/files.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"

#include <QHeaderView>
#include <QScopedValueRollback>

namespace wg::ui {

void TableModel::setTable(Table table) {
    beginResetModel();
    table_ = std::move(table);
    shown_.clear();
    for (std::size_t column = 0; column < table_.columns.size(); ++column) {
        if (table_.isShown(column)) {
            shown_.push_back({column, table_.isNumeric(column)});
        }
    }
    endResetModel();
}

int TableModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(table_.rows.size());
}

int TableModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(shown_.size());
}

QVariant TableModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid()) {
        return {};
    }
    const auto [column, isNumeric] = shown_[index.column()];
    const Cell& cell = table_.rows[index.row()][column];
    const auto* whole = std::get_if<std::string>(&cell.value);
    switch (role) {
    case Qt::DisplayRole: return qs(cell.text);
    case Qt::ToolTipRole:
        return whole ? plainTip(qs(whole->size() > cell.text.size() ? *whole : cell.text))
                     : QVariant();
    case Qt::TextAlignmentRole:
        return static_cast<int>(Qt::AlignVCenter | (isNumeric ? Qt::AlignRight : Qt::AlignLeft));
    case Qt::ForegroundRole: return cell.value.index() == 0 ? colour::muted() : QVariant();
    case Qt::FontRole: return table_.columns[column].key == "text" ? codeFont() : QVariant();
    case sortRole:
        if (const auto* count = std::get_if<std::int64_t>(&cell.value)) {
            return static_cast<double>(*count);
        }
        if (const auto* number = std::get_if<double>(&cell.value)) {
            return *number;
        }
        return isNumeric ? QVariant(-qInf()) : qs(cell.text);
    default: return {};
    }
}

QVariant TableModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation != Qt::Horizontal || section < 0 || section >= std::ssize(shown_)) {
        return {};
    }
    if (role == Qt::TextAlignmentRole) {
        return static_cast<int>(Qt::AlignVCenter |
                                (shown_[section].isNumeric ? Qt::AlignRight : Qt::AlignLeft));
    }
    return role == Qt::DisplayRole ? qs(table_.columns[shown_[section].column].title) : QVariant();
}

TableView::TableView(const QString& name) {
    setObjectName(name);
    setAccessibleName(name);
    sorted_.setSourceModel(&model_);
    sorted_.setSortRole(TableModel::sortRole);
    sorted_.setFilterKeyColumn(-1);
    sorted_.setFilterCaseSensitivity(Qt::CaseInsensitive);
    setModel(&sorted_);
    setRootIsDecorated(false);
    setUniformRowHeights(true);
    setAlternatingRowColors(true);
    setAllColumnsShowFocus(true);
    setFrameShape(QFrame::NoFrame);
    header()->setSortIndicator(-1, Qt::AscendingOrder);
    header()->setSortIndicatorClearable(true);
    setSortingEnabled(true);
    setContextMenuPolicy(Qt::ActionsContextMenu);
    addAction("Export as CSV…", this, &TableView::exportAsCsv);
}

/// The rows as they are filtered and sorted, with all their columns.
void TableView::exportAsCsv() {
    Table shown{table().key, table().columns};
    for (int row = 0; row < sorted_.rowCount(); ++row) {
        shown.rows.push_back(table().rows[sorted_.mapToSource(sorted_.index(row, 0)).row()]);
    }
    if (const QString path = askWhereToWrite(this, "Export", qs(shown.key), "Tables (*.csv)");
        !path.isEmpty()) {
        attempt(this, "The export failed", [&] { exportTable(shown, path.toStdString()); });
    }
}

void TableView::setTable(Table table) {
    const QScopedValueRollback quiet(quiet_, true);
    model_.setTable(std::move(table));
    const int columns = model_.columnCount({}), gap = fontMetrics().averageCharWidth() * 2;
    header()->setStretchLastSection(
        columns > 0 &&
        (model_.headerData(columns - 1, Qt::Horizontal, Qt::TextAlignmentRole).toInt() &
         Qt::AlignLeft) != 0);
    for (int column = 0; column < columns; ++column) {
        const int title = fontMetrics().horizontalAdvance(
            model_.headerData(column, Qt::Horizontal, Qt::DisplayRole).toString());
        setColumnWidth(
            column, std::min(std::max(sizeHintForColumn(column), title + gap / 2) + gap, 30 * gap));
    }
}

void TableView::showRow(std::size_t row) {
    const QScopedValueRollback quiet(quiet_, true);
    setCurrentIndex(sorted_.mapFromSource(model_.index(static_cast<int>(row), 0)));
}

void TableView::currentChanged(const QModelIndex& current, const QModelIndex& previous) {
    QTreeView::currentChanged(current, previous);
    if (!quiet_ && onRowChosen && current.isValid() && current.row() != previous.row()) {
        onRowChosen(sorted_.mapToSource(current).row());
    }
}

} // namespace wg::ui
