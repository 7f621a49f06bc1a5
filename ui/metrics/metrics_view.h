// The Metrics view: the table that `report --metrics all` prints, for one launch.
#pragma once

#include "ui/common/table_view.h"
#include "ui/document/launch_view.h"

namespace wg::ui {

/// The selected launch's metrics, each with its definition and formula.
class MetricsView : public LaunchView {
public:
    explicit MetricsView(Document& document);

private:
    void refresh();
    void showFormula(std::size_t row);
    void collectMissing();

    TableView* table_ = new TableView("Metric table");
    QLabel* detail_ = makeLabel();
    QPushButton* analyze_;
};

} // namespace wg::ui
