#include "ui/common/table_view.h"

#include "core/report/export.h"
#include "ui/common/files.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"

#include <QHeaderView>
#include <QScopedValueRollback>

namespace wg::ui {
namespace {

int alignmentOf(bool isNumeric) {
    return static_cast<int>(Qt::AlignVCenter | (isNumeric ? Qt::AlignRight : Qt::AlignLeft));
}

/// For a cell of text, the longer of its two forms: a kernel's name is shown short.
QVariant tipOf(const Cell& cell) {
    const auto* whole = std::get_if<std::string>(&cell.value);
    if (!whole) {
        return {};
    }
    if (whole->size() > cell.text.size()) {
        return plainTip(qs(*whole));
    }
    return plainTip(qs(cell.text));
}

QVariant sortKeyOf(const Cell& cell, bool inNumericColumn) {
    if (const auto* count = std::get_if<std::int64_t>(&cell.value)) {
        return static_cast<double>(*count);
    }
    if (const auto* number = std::get_if<double>(&cell.value)) {
        return *number;
    }
    if (inNumericColumn) {
        return -qInf(); // a missing figure sorts below all others
    }
    return qs(cell.text);
}

} // namespace

void TableModel::setTable(Table table) {
    beginResetModel();
    table_ = std::move(table);
    shown_.clear();
    for (std::size_t column = 0; column < table_.columns.size(); ++column) {
        if (table_.isShown(column)) {
            shown_.push_back({.column = column, .isNumeric = table_.isNumeric(column)});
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
    const bool isMissing = std::holds_alternative<std::monostate>(cell.value);
    const bool isCode = table_.columns[column].key == "text";
    if (role == Qt::ForegroundRole && isMissing) {
        return colour::muted();
    }
    if (role == Qt::FontRole && isCode) {
        return codeFont();
    }
    switch (role) {
    case Qt::DisplayRole: return qs(cell.text);
    case Qt::ToolTipRole: return tipOf(cell);
    case Qt::TextAlignmentRole: return alignmentOf(isNumeric);
    case sortRole: return sortKeyOf(cell, isNumeric);
    default: return {};
    }
}

QVariant TableModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation != Qt::Horizontal || section < 0 || section >= std::ssize(shown_)) {
        return {};
    }
    switch (role) {
    case Qt::DisplayRole: return qs(table_.columns[shown_[section].column].title);
    case Qt::TextAlignmentRole: return alignmentOf(shown_[section].isNumeric);
    default: return {};
    }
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
    Table shown{.key = table().key, .columns = table().columns};
    for (int row = 0; row < sorted_.rowCount(); ++row) {
        shown.rows.push_back(table().rows[sorted_.mapToSource(sorted_.index(row, 0)).row()]);
    }
    const QString path = askWhereToWrite(this, "Export", qs(shown.key), "Tables (*.csv)");
    if (!path.isEmpty()) {
        attempt(this, "The export failed", [&] { exportTable(shown, path.toStdString()); });
    }
}

void TableView::setTable(Table table) {
    const QScopedValueRollback quiet(quiet_, true);
    model_.setTable(std::move(table));
    const int columns = model_.columnCount({});
    // Text takes up the spare room, but a number would end up far from its row's name.
    const QVariant lastAlignment =
        model_.headerData(columns - 1, Qt::Horizontal, Qt::TextAlignmentRole);
    header()->setStretchLastSection((lastAlignment.toInt() & Qt::AlignLeft) != 0);

    constexpr int widestColumn = 60; // in characters
    const int character = fontMetrics().averageCharWidth();
    for (int column = 0; column < columns; ++column) {
        const QString title = model_.headerData(column, Qt::Horizontal, Qt::DisplayRole).toString();
        const int needed =
            std::max(sizeHintForColumn(column), fontMetrics().horizontalAdvance(title) + character);
        setColumnWidth(column, std::min(needed + 2 * character, widestColumn * character));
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
