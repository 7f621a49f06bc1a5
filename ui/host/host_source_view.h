// The host's source files, with the GPU's time and the waits on their lines.
#pragma once

#include "ui/host/flame_view.h"
#include "ui/host/host_source_model.h"

class QTreeView;

namespace wg::ui {

/// Its figures are of the HostScope. It opens on the line that costs the most.
class HostSourceView : public View {
public:
    explicit HostSourceView(Document& document);

    void showLine(const std::string& file, int line);

protected:
    void rebuild() override;

private:
    void showFigures(std::shared_ptr<const HostFigures> figures);
    void chooseCostliestLine();
    void fill();
    void openInEditor();

    Document& document_;
    std::optional<Interval> scope_; ///< Of the figures, or of those that are being read.
    std::shared_ptr<const HostFigures> figures_;
    std::vector<std::string> paths_; ///< In the order of the list.
    std::string file_;
    int line_ = 0;
    Background reading_;

    QComboBox* files_ = makeComboBox("Host file", 28);
    QLabel* note_ = makeElidedLabel();
    HostSourceModel* model_ = new HostSourceModel;
    QTreeView* lines_;
};

} // namespace wg::ui
