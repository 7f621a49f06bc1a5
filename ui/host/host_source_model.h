// One of the host's source files, with what began on each of its lines.
#pragma once

#include "core/timeline/host_lines.h"
#include "ui/source/highlighter.h"

#include <QAbstractTableModel>
#include <QStyledItemDelegate>

namespace wg::ui {

/// Of all files. A line's figures include those of the functions that it calls.
struct HostFigures {
    struct OfLine {
        HostCosts costs;
        Nanoseconds idle = 0;       ///< That the threads spent on it while the GPU had no work.
        Nanoseconds ownGpuTime = 0; ///< Without the functions that it calls.
        std::string function;
    };
    std::map<std::string, std::map<int, OfLine>> files;

    static HostFigures read(const Trace& trace, Interval within, const std::stop_token& stop);
};

class HostSourceModel : public QAbstractTableModel {
public:
    enum Column : std::uint8_t { OnGpu, Waiting, Idle, Launches, Line, Code, Columns };
    static constexpr int shareRole = Qt::UserRole;

    /// Without its text, only the lines that have figures are shown.
    void setFile(const std::string& path, std::optional<std::string_view> text,
                 std::shared_ptr<const HostFigures> figures);
    /// -1 if it is not shown.
    int rowOf(int line) const;
    int lineOf(int row) const { return lines_.at(row).number; }
    Highlighter::Formats formatsOf(int row) const { return highlighter_->formatsOf(row); }

    int rowCount(const QModelIndex& parent) const override;
    int columnCount(const QModelIndex& parent) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    struct ShownLine {
        int number = 0;
        QString text;
        const HostFigures::OfLine* figures = nullptr;
    };

    std::shared_ptr<const HostFigures> figures_;
    std::vector<ShownLine> lines_;
    Nanoseconds longest_ = 0; ///< Of the times in all files, for their bars.
    std::unique_ptr<Highlighter> highlighter_;
};

/// Paints the column of code in its syntax colours.
class HostCodePainter : public QStyledItemDelegate {
public:
    HostCodePainter(const HostSourceModel& model, QObject* parent)
        : QStyledItemDelegate(parent), model_(model) {}

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override;

private:
    const HostSourceModel& model_;
};

} // namespace wg::ui
