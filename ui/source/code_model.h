// Lines of source, or instructions, with their figures.
#pragma once

#include "core/analysis/stall_reasons.h"
#include "ui/document/document.h"
#include "ui/source/highlighter.h"

#include <QAbstractTableModel>

namespace wg::ui {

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
    bool hasFigures(Column column) const;

    /// Lines to tint, because they belong with the selection.
    void setRelated(std::set<int> lines);

    int rowCount(const QModelIndex& parent) const override { return parent.isValid() ? 0 : count_; }
    int columnCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : ColumnCount;
    }
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    void clear(LaunchPointer launch, bool isSource);
    void scaleHeat();
    QString textOf(int line, int column) const;
    QString tipOf(int line, int column) const;
    bool isWasteful(int line, int column) const;

    LaunchPointer launch_;
    bool isSource_ = false;
    int count_ = 0;
    QStringList text_;
    std::map<int, LineFigures> lines_;
    std::set<std::pair<const Function*, int>> jumpTargets_;
    std::vector<std::pair<int, double>> hotLines_;
    double mostSamples_ = 0;
    std::set<int> related_;
    std::unique_ptr<Highlighter> highlighter_;
};

} // namespace wg::ui
