#include "ui/host/host_source_model.h"

#include "core/base/text.h"
#include "core/timeline/flame.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"

#include <QApplication>
#include <QPainter>

#include <utility>

namespace wg::ui {
namespace {

struct HostColumnWords {
    const char* title;
    const char* tip;
};

constexpr std::array<HostColumnWords, HostSourceModel::Columns> hostColumnWords{{
    {"On the GPU", "The kernels, copies and memsets that this line started, or the functions that "
                   "it calls. A backward kernel counts on its forward line."},
    {"Waiting", "The time in calls that wait for the GPU."},
    {"GPU idle", "The time that the program's own threads spent here while the GPU had no work, by "
                 "their samples."},
    {"Launches", "The kernels that it launched."},
    {"Line", ""},
    {"Source", ""},
}};

Nanoseconds timeInColumn(const HostFigures::OfLine& line, int column) {
    switch (column) {
    case HostSourceModel::OnGpu: return line.costs.onGpu;
    case HostSourceModel::Waiting: return line.costs.waiting;
    case HostSourceModel::Idle: return line.idle;
    default: return 0;
    }
}

bool isInRecursion(const Flame& flame, const FlameNode& node) {
    for (auto above = node.parent; above != 0; above = flame[above].parent) {
        if (flame[above].frame == node.frame) {
            return true;
        }
    }
    return false;
}

} // namespace

HostFigures HostFigures::read(const Trace& trace, Interval within, const std::stop_token& stop) {
    HostFigures figures;
    const auto lineOf = [&](const HostFrame& frame) -> OfLine& {
        OfLine& line = figures.files[frame.file][frame.line];
        line.function = frame.function;
        return line;
    };
    for (const HostLineTotals& each : totalsByHostLine(trace, within, stop)) {
        lineOf(each.line).costs = each.withCallees;
        lineOf(each.line).ownGpuTime = each.own.onGpu;
    }
    const Flame idle =
        buildFlame(trace, {.time = within, .onlyIdle = true, .showsWorkers = false}, stop);
    for (const FlameNode& node : idle) {
        const HostFrame& frame = hostTraceOf(trace).frames[node.frame];
        if (frame.owner == HostFrame::User && !isInRecursion(idle, node)) {
            lineOf(frame).idle += node.time;
        }
    }
    return figures;
}

void HostSourceModel::setFile(const std::string& path, std::optional<std::string_view> text,
                              std::shared_ptr<const HostFigures> figures) {
    beginResetModel();
    figures_ = std::move(figures);
    lines_.clear();
    for (const std::string_view line : splitLines(text.value_or(""))) {
        lines_.push_back({static_cast<int>(lines_.size()) + 1, qs(line).replace('\t', "    ")});
    }
    longest_ = 0;
    for (const auto& [file, lines] : figures_->files) {
        for (const auto& [number, line] : lines) {
            longest_ = std::max({longest_, line.costs.onGpu, line.costs.waiting, line.idle});
            if (file == path && !text) {
                lines_.push_back({number, "in " + qs(line.function), &line});
            } else if (file == path && number >= 1 && number <= std::ssize(lines_)) {
                lines_[number - 1].figures = &line;
            }
        }
    }
    highlighter_ = std::make_unique<Highlighter>(
        text ? qs(path) : QString(), [this](int row) { return lines_.at(row).text; },
        /*linesAreIndependent=*/false);
    endResetModel();
}

int HostSourceModel::rowOf(int line) const {
    const auto found = std::ranges::find(lines_, line, &ShownLine::number);
    return found == lines_.end() ? -1 : static_cast<int>(found - lines_.begin());
}

int HostSourceModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(lines_.size());
}

int HostSourceModel::columnCount(const QModelIndex& /*parent*/) const {
    return Columns;
}

QVariant HostSourceModel::data(const QModelIndex& index, int role) const {
    const ShownLine& line = lines_.at(index.row());
    const int column = index.column();
    const Nanoseconds time = line.figures ? timeInColumn(*line.figures, column) : 0;
    if (role == shareRole && time > 0) {
        return ratio(time, longest_);
    }
    if (role == Qt::TextAlignmentRole && column != Code) {
        return QVariant::fromValue(Qt::AlignRight | Qt::AlignVCenter);
    }
    if (role == Qt::ForegroundRole && column == Line) {
        return colour::muted();
    }
    if (role != Qt::DisplayRole) {
        return {};
    }
    if (column == Code) {
        return line.text;
    }
    if (column == Line) {
        return line.number;
    }
    if (column == Launches && line.figures && line.figures->costs.launches > 0) {
        return qs(formatCount(line.figures->costs.launches));
    }
    return time > 0 ? qs(formatTime(time)) : QString();
}

QVariant HostSourceModel::headerData(int section, Qt::Orientation /*orientation*/, int role) const {
    const HostColumnWords& words = hostColumnWords.at(section);
    if (role == Qt::DisplayRole) {
        return words.title;
    }
    if (role == Qt::ToolTipRole && *words.tip != '\0') {
        return plainTip(words.tip);
    }
    return {};
}

void HostCodePainter::paint(QPainter* painter, const QStyleOptionViewItem& option,
                            const QModelIndex& index) const {
    constexpr int indent = 10;
    constexpr qsizetype longestPainted = 1000;
    QStyleOptionViewItem cell = option;
    initStyleOption(&cell, index);
    cell.text.clear();
    QApplication::style()->drawControl(QStyle::CE_ItemViewItem, &cell, painter, cell.widget);

    QTextLayout layout(index.data().toString().left(longestPainted), codeFont());
    layout.setFormats(model_.formatsOf(index.row()));
    layout.beginLayout();
    const QTextLine line = layout.createLine();
    layout.endLayout();
    const double height = line.height();
    painter->save();
    painter->setClipRect(cell.rect);
    painter->setPen(cell.palette.text().color());
    layout.draw(painter, QPointF(cell.rect.left() + indent,
                                 cell.rect.top() + (cell.rect.height() - height) / 2));
    painter->restore();
}

} // namespace wg::ui
