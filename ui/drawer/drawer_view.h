// The drawer under the timeline, which tells about what was chosen there last: an event, or a
// measured stretch of time. It hides itself while there is neither.
#pragma once

#include "core/timeline/range_tree.h"
#include "ui/common/widgets.h"
#include "ui/document/document.h"

#include <array>
#include <map>

class QTabBar;

namespace wg::ui {

class FlameView;
class RangeTreeView;
class TotalsPane;

class DrawerView : public View {
public:
    explicit DrawerView(Document& document);

    QSize sizeHint() const override;
    QSize minimumSizeHint() const override;

protected:
    void rebuild() override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    enum class Subject : std::uint8_t { Nothing, Kernel, OtherWork, Range, OtherEvent, Measured };
    /// In the order of the stack of panes.
    enum Tab : std::uint8_t { Glance, Tree, Kernels, Copies, Calls, Host, Properties, Origin };

    /// Of a range on the host, or of the measured time.
    struct Contents {
        RangeScope scope;
        std::shared_ptr<const Session> summary;
    };

    void addPane(const QString& title, QWidget* pane);
    QBoxLayout* makeHeader();
    void follow(bool prefersMeasured);
    Subject subject() const;
    void describeEvent(const Event& event);
    void sumUpRange(const Event& range);
    void showContents(const Contents& contents, const std::string& lead);
    void offerTabs(const std::vector<Tab>& offered);

    Document& document_;
    bool prefersMeasured_ = false;
    /// The tab that the user chose last for each kind of subject.
    std::map<Subject, Tab> chosenTab_;
    std::vector<Tab> offered_; ///< Those in the tab bar.
    Background summing_;

    QLabel* title_ = makeElidedLabel();
    QLabel* details_ = makeElidedLabel();
    QTabBar* tabs_;
    QStackedWidget* panes_ = new QStackedWidget;
    QPushButton* toKernel_ = nullptr;
    QPushButton* toFindings_ = nullptr;
    QToolButton* toMeasured_ = nullptr;
    RangeTreeView* tree_;
    FlameView* flame_;
    std::array<TotalsPane*, 3> totals_;
};

} // namespace wg::ui
