// Lines of source, or instructions, with their figures.
#pragma once

#include "core/analysis/stall_reasons.h"
#include "ui/document/document.h"
#include "ui/source/highlighter.h"

#include <QAbstractTableModel>

namespace wg::ui {

/// One listing of a launch: either a source file or its instructions. A `line` is a row of the
/// model, and so counts from 0.
class CodeModel : public QAbstractTableModel {
public:
    enum Column : std::uint8_t {
        Place,
        Samples,
        Shared,
        Global,
        Threads,
        Executed,
        Code,
        ColumnCount
    };

    /// An empty listing for a null launch.
    void showInstructions(LaunchPointer launch);
    /// Without the file's text, its lines still have their figures.
    void showFile(LaunchPointer launch, const SourceFile& file);

    /// The launch's instructions that belong to a line of this listing.
    std::vector<std::size_t> rowsOf(int line) const;
    Figures figuresOf(int line) const;
    QString codeOf(int line) const;
    Highlighter::Formats formatsOf(int line) const { return highlighter_->formatsOf(line); }

    /// The line's samples by StallGroup, as fractions of those of the hottest line.
    std::array<double, stallGroupNames.size()> heatOf(int line) const;
    /// The lines that have samples, with the same fraction.
    const std::vector<std::pair<int, double>>& hotLines() const { return hotLines_; }

    /// Whether the launch has any figure for this column.
    bool hasFigures(Column column) const;

    /// Lines to tint, because they belong with the selection.
    void setRelated(std::set<int> lines);

    int rowCount(const QModelIndex& parent) const override;
    int columnCount(const QModelIndex& parent) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    void clear(LaunchPointer launch, bool isSource);

    /// Turns the samples in hotLines_ into fractions of the most.
    void scaleHeat();
    bool isJumpTarget(int line) const;
    QString placeOf(int line) const;
    QString textOf(int line, int column) const;
    QString tipOf(int line, int column) const;
    QVariant inkOf(int line, int column) const;
    const char* titleOf(int column) const;

    /// Whether the figure is past the threshold that the rules have for it.
    bool isWasteful(int line, int column) const;

    LaunchPointer launch_;
    bool isSource_ = false;
    int count_ = 0;
    QStringList text_;                 ///< Of a source file.
    std::map<int, LineFigures> lines_; ///< Of a source file, by their numbers from 1.
    std::set<std::pair<const Function*, int>> jumpTargets_; ///< Of instructions, by offset.
    std::vector<std::pair<int, double>> hotLines_;
    double mostSamples_ = 0;
    std::set<int> related_;
    std::unique_ptr<Highlighter> highlighter_;
};

} // namespace wg::ui
