// The Compare view: how each kernel changed since a baseline, with its lines, metrics and findings.
#pragma once

#include "core/analysis/comparison.h"
#include "ui/common/table_view.h"
#include "ui/common/widgets.h"
#include "ui/window/workspace.h"

namespace wg::ui {

/// The open session against a baseline.
class CompareView : public View {
public:
    CompareView(Document& document, Workspace& workspace);

private:
    enum Detail : std::uint8_t { LinesTab, MetricsTab }; ///< The first tabs of details_, in order.

    /// Starts comparing in the background, and drops a comparison that is under way.
    void compare();
    void showComparison(Comparison comparison);

    /// `index` is into the comparison's kernels.
    void showKernel(std::size_t index);

    /// Selects the source line that a row of lines_ is about, if it is still there.
    void followLine(std::size_t row);

    Document& document_;
    Workspace& workspace_;
    Comparison comparison_;
    LaunchId shownLaunch_ = 0; ///< The one of the open session that lines_ is about.
    Background comparing_;
    QComboBox* baselines_;
    QPushButton* save_;
    QLabel* summary_ = makeHeading({});
    QLabel* findings_ = makeLabel();
    TableView* kernels_ = new TableView("Kernel changes");
    TableView* lines_ = new TableView("Line changes");
    TableView* metrics_ = new TableView("Metric changes");
    QTabWidget* details_;
};

} // namespace wg::ui
