#include "ui/source/code_model.h"

#include "core/memory/lane_map.h"
#include "core/report/tables.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"

#include <QApplication>
#include <QPalette>

namespace wg::ui {
namespace {

constexpr int mostLines = 2'000'000;

std::string describeStalls(const Figures& figures) {
    std::string text = counted(figures.samples, "sample");
    for (const auto& [reason, samples] : rankStalls(figures.stalls)) {
        if (samples * 100 >= figures.samples) {
            text += fmt::format("\n{}: {}", reason.title,
                                formatPercent(ratio(samples, figures.samples)));
        }
    }
    return text;
}

std::string describeTraffic(const Figures& figures, Space space) {
    const Traffic& traffic = figures.traffic(space);
    const auto text =
        fmt::format("{} / {}; the ideal is {}",
                    counted(traffic.transactions, space == Space::Shared ? "wavefront" : "sector"),
                    counted(traffic.accesses, "access", "accesses"), formatCount(traffic.ideal));
    if (space == Space::Shared) {
        return text + "\n" +
               (figures.sharedFromCupti ? "CUPTI's figure, from the instructions pass"
                                        : describe(splitEfficiency(figures.sharedDetail)));
    }
    return text + fmt::format("\n{} B asked for", formatCount(figures.globalBytesAsked)) +
           (figures.globalDetail.accesses > 0
                ? "; moved " + describeTransactions(figures.globalDetail)
                : "");
}

} // namespace

void CodeModel::clear(LaunchPointer launch, bool isSource) {
    launch_ = std::move(launch);
    isSource_ = isSource;
    text_.clear();
    lines_.clear();
    jumpTargets_.clear();
    hotLines_.clear();
    related_.clear();
}

void CodeModel::showInstructions(LaunchPointer launch) {
    beginResetModel();
    clear(std::move(launch), false);
    count_ = launch_ ? static_cast<int>(launch_->facts.profile.rows.size()) : 0;
    for (int line = 0; line < count_; ++line) {
        const InstructionRow& row = launch_->facts.profile.rows[line];
        if (row.instruction->target >= 0) {
            jumpTargets_.emplace(row.function, row.instruction->target);
        }
        if (!row.stalls.empty()) {
            hotLines_.emplace_back(line, totalSamples(row.stalls));
        }
    }
    scaleHeat();
    highlighter_ = std::make_unique<Highlighter>(
        "kernel.nvsass", [this](int line) { return codeOf(line); }, true);
    endResetModel();
}

void CodeModel::showFile(LaunchPointer launch, const SourceFile& file) {
    constexpr qsizetype longestLine = 1000;

    beginResetModel();
    clear(std::move(launch), true);
    if (file.text) {
        for (const auto line : splitLines(*file.text)) {
            text_ << qs(line).left(longestLine).replace('\t', "    ");
        }
    }
    lines_ = figuresInFile(launch_->facts.profile, file.path);
    std::erase_if(lines_,
                  [](const auto& line) { return line.first < 1 || line.first > mostLines; });
    count_ = std::max(static_cast<int>(text_.size()), lines_.empty() ? 0 : lines_.rbegin()->first);
    for (const auto& [number, line] : lines_) {
        if (line.figures.samples > 0) {
            hotLines_.emplace_back(number - 1, line.figures.samples);
        }
    }
    scaleHeat();
    highlighter_ = std::make_unique<Highlighter>(
        qs(file.path), [this](int line) { return codeOf(line); }, false);
    endResetModel();
}

void CodeModel::scaleHeat() {
    mostSamples_ = 0;
    for (const auto& [line, samples] : hotLines_) {
        mostSamples_ = std::max(mostSamples_, samples);
    }
    for (auto& [line, samples] : hotLines_) {
        samples = ratio(samples, mostSamples_);
    }
}

std::vector<std::size_t> CodeModel::rowsOf(int line) const {
    if (!isSource_) {
        return {static_cast<std::size_t>(line)};
    }
    const auto found = lines_.find(line + 1);
    return found == lines_.end() ? std::vector<std::size_t>{} : found->second.rows;
}

Figures CodeModel::figuresOf(int line) const {
    Figures figures;
    if (!isSource_) {
        figures.add(launch_->facts.profile, launch_->facts.profile.rows[line]);
    } else if (const auto found = lines_.find(line + 1); found != lines_.end()) {
        figures = found->second.figures;
    }
    return figures;
}

QString CodeModel::codeOf(int line) const {
    return isSource_ ? text_.value(line) : qs(launch_->facts.profile.rows[line].instruction->text);
}

std::array<double, stallGroupNames.size()> CodeModel::heatOf(int line) const {
    std::array<double, stallGroupNames.size()> heat{};
    for (const auto& [reason, samples] : figuresOf(line).stalls) {
        heat.at(static_cast<std::size_t>(stallReason(reason).group)) +=
            ratio(samples, mostSamples_);
    }
    return heat;
}

bool CodeModel::hasFigures(Column column) const {
    if (!launch_) {
        return false;
    }
    const Figures& total = launch_->facts.total;
    switch (column) {
    case Samples: return total.samples > 0;
    case Shared: return total.shared.accesses > 0;
    case Global: return total.global.accesses > 0;
    case Threads:
    case Executed: return total.executions > 0;
    default: return true;
    }
}

void CodeModel::setRelated(std::set<int> lines) {
    related_ = std::move(lines);
    if (count_ > 0) {
        Q_EMIT dataChanged(index(0, 0), index(count_ - 1, ColumnCount - 1), {Qt::BackgroundRole});
    }
}

QString CodeModel::textOf(int line, int column) const {
    if (column == Code) {
        return codeOf(line);
    }
    if (column == Place) {
        if (isSource_) {
            return QString::number(line + 1);
        }
        const InstructionRow& row = launch_->facts.profile.rows[line];
        return qs(fmt::format(
            "{}{:04x}", jumpTargets_.contains({row.function, row.instruction->offset}) ? "› " : "",
            row.instruction->offset));
    }
    const Figures figures = figuresOf(line);
    switch (column) {
    case Samples:
        if (const double percent = 100 * ratio(figures.samples, launch_->facts.total.samples);
            percent >= 0.05) {
            return QString::number(percent, 'f', percent < 99.95 ? 1 : 0) + "%";
        }
        return figures.samples > 0 ? "<0.1%" : "";
    case Shared: return qs(describePerAccess(figures.shared));
    case Global: return qs(describePerAccess(figures.global));
    case Threads:
        return figures.executions > 0 ? qs(formatNumber(ratio(figures.threads, figures.executions)))
                                      : "";
    default: return figures.executions > 0 ? qs(formatCount(figures.executions)) : "";
    }
}

QString CodeModel::tipOf(int line, int column) const {
    if (textOf(line, column).isEmpty()) {
        return {};
    }
    const Figures figures = figuresOf(line);
    switch (column) {
    case Samples: return qs(describeStalls(figures));
    case Shared: return qs(describeTraffic(figures, Space::Shared));
    case Global: return qs(describeTraffic(figures, Space::Global));
    case Threads:
        return qs(fmt::format("{} threads / {}", formatCount(figures.threads),
                              counted(figures.executions, "warp execution")));
    case Place: return textOf(line, column).startsWith("›") ? "A jump leads here" : "";
    default: return {};
    }
}

bool CodeModel::isWasteful(int line, int column) const {
    if (column != Shared && column != Global && column != Threads) {
        return false;
    }
    const Figures figures = figuresOf(line);
    if (column == Threads) {
        return ratio(figures.threads, figures.executions) < 0.75 * warpLanes;
    }
    const Traffic& traffic = column == Shared ? figures.shared : figures.global;
    return ratio(traffic.extra(), traffic.ideal) >= 0.1;
}

QVariant CodeModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid()) {
        return {};
    }
    const int line = index.row(), column = index.column();
    switch (role) {
    case Qt::DisplayRole: return textOf(line, column);
    case Qt::ToolTipRole: return plainTip(tipOf(line, column));
    case Qt::TextAlignmentRole:
        return static_cast<int>(Qt::AlignVCenter |
                                (column == Code ? Qt::AlignLeft : Qt::AlignRight));
    case Qt::ForegroundRole:
        return column == Place            ? colour::muted()
               : isWasteful(line, column) ? colour::warning()
                                          : QVariant();
    case Qt::FontRole: return isWasteful(line, column) ? scaledFont(1, true) : QVariant();
    case Qt::BackgroundRole:
        return related_.contains(line)
                   ? colour::faded(QApplication::palette().highlight().color(), 0.35)
                   : QVariant();
    default: return {};
    }
}

QVariant CodeModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation != Qt::Horizontal || section < 0 || section >= ColumnCount) {
        return {};
    }
    const std::array<std::pair<const char*, const char*>, ColumnCount> columns{
        {{isSource_ ? "Line" : "Offset", ""},
         {"Samples", "The share of the kernel's samples, coloured by why the warps waited"},
         {"Shared", "Shared-memory transactions (wavefronts) for each access, beside the ideal"},
         {"Global", "Global-memory sectors for each access, beside the ideal"},
         {"Threads", "Active threads, out of 32"},
         {"Executed", "Executions by warps, on all multiprocessors"},
         {isSource_ ? "Source" : "SASS", ""}}};
    if (role == Qt::TextAlignmentRole) {
        return static_cast<int>(Qt::AlignVCenter |
                                (section == Code ? Qt::AlignLeft : Qt::AlignRight));
    }
    return role == Qt::DisplayRole   ? columns.at(section).first
           : role == Qt::ToolTipRole ? columns.at(section).second
                                     : QVariant();
}

} // namespace wg::ui
