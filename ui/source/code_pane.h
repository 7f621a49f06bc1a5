// Paints a CodeModel. The Source view has two of these panes: one of source, and one of SASS.
#pragma once

#include "ui/source/code_model.h"

#include <QTreeView>

namespace wg::ui {

/// In heat bars, and in their legend.
QColor colourOf(StallGroup group);

/// One listing: highlighted code, heat bars, and marks for the hot lines on its scroll bar.
class CodePane : public QTreeView {
public:
    explicit CodePane(const QString& name);

    CodeModel& code() { return model_; }

    /// Called when the user moves to a line.
    std::function<void(int)> onLineChosen;
    /// Does not call onLineChosen. -1 selects nothing.
    void showLine(int line);
    /// Moves to the next or previous line that contains `text`, wrapping around.
    bool find(const QString& text, bool forwards);

    void scrollTo(const QModelIndex& index, ScrollHint hint) override;

protected:
    void currentChanged(const QModelIndex& current, const QModelIndex& previous) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    void fitColumns();
    int widthFor(CodeModel::Column column) const;
    QFontMetrics metricsFor(CodeModel::Column column) const;

    CodeModel model_;
    bool quiet_ = false;    ///< The program, and not the user, is changing the current line.
    bool centring_ = false; ///< showLine() came while there was no room to scroll in.
};

} // namespace wg::ui
