// A report's Table, sortable and filterable.
#pragma once

#include "core/report/table.h"

#include <QAbstractTableModel>
#include <QSortFilterProxyModel>
#include <QTreeView>

#include <functional>

namespace wg::ui {

/// Shows the columns that have a title and some text.
class TableModel : public QAbstractTableModel {
public:
    /// A cell's number where it has one, so that "9 µs" sorts before "1 ms".
    static constexpr int sortRole = Qt::UserRole;

    void setTable(Table table);
    const Table& table() const { return table_; }

    int rowCount(const QModelIndex& parent) const override;
    int columnCount(const QModelIndex& parent) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    struct Shown {
        std::size_t column; ///< In the table.
        bool isNumeric;
    };

    Table table_;
    std::vector<Shown> shown_; ///< One for each column of the model.
};

/// `name` is what screen readers and tests know it by. Its context menu exports it as CSV.
class TableView : public QTreeView {
public:
    explicit TableView(const QString& name);

    void setTable(Table table);
    void setFilter(const QString& text) { sorted_.setFilterFixedString(text); }
    const Table& table() const { return model_.table(); }

    /// Called with a row of the table, whatever the order on screen, when the user moves to it.
    std::function<void(std::size_t)> onRowChosen;
    /// Does not call onRowChosen.
    void showRow(std::size_t row);

protected:
    void currentChanged(const QModelIndex& current, const QModelIndex& previous) override;

private:
    void exportAsCsv();

    TableModel model_;
    QSortFilterProxyModel sorted_;
    bool quiet_ = false; ///< The program, and not the user, is changing the current row.
};

} // namespace wg::ui
