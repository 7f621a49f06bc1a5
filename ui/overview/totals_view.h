// The Overview's tables: where the time went, over the whole recording or over a measured range.
#pragma once

#include "ui/common/table_view.h"
#include "ui/common/widgets.h"
#include "ui/document/document.h"

class QLineEdit;

namespace wg::ui {

/// Totals by kernel, copy, call, line of the host, operator or range.
class TotalsView : public View {
public:
    /// Ctrl+F anywhere in `page` goes to its filter.
    TotalsView(Document& document, QWidget* page);

protected:
    void rebuild() override;

private:
    enum Kind : std::uint8_t {
        Kernels,
        Copies,
        Calls,
        HostLines,
        Operators,
        Ranges
    }; ///< The tabs, in order.

    Table tableOf(const Trace& trace) const;
    /// For the tables that take a pass through the events.
    void readHostTable();
    void openHostLine();
    void explainScope();

    /// Selects the launch that stands for a kernel, or for one of its variants.
    void pick(const KernelSummary& chosen);
    /// Moves to the row of the selected launch's kernel or variant.
    void followLaunch();

    Document& document_;
    QTabBar* kind_ = makeTabBar("What to sum up");
    QLineEdit* filter_;
    QBoxLayout* scope_ = makeRow({});
    std::vector<KernelSummary> kernels_; ///< The rows of the table.
    TableView* table_ = new TableView("Kernel table");
    Background reading_;
    QStackedWidget* tables_ = new QStackedWidget;
};

} // namespace wg::ui
