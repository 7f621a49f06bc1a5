// The window's pages, the bar that switches between them, and Back and Forward.
#pragma once

#include "ui/window/history.h"
#include "ui/window/tabbed_page.h"
#include "ui/window/workspace.h"

#include <map>

namespace wg::ui {

class LaunchStepper;

/// Shows the start page until there is a session or a recording. The views know only the document.
class Pages : public QWidget {
public:
    Pages(Document& document, Workspace& workspace);

    /// Brings it to the front, and gives it the focus.
    void showView(ViewId view);
    ViewId currentView() const { return current_; }

    template <class Kind>
    Kind& view(ViewId id) const {
        return dynamic_cast<Kind&>(*views_.at(id));
    }
    LaunchStepper& stepper() const { return *stepper_; }

    QAction* backAction() const { return back_; }
    QAction* forwardAction() const { return forward_; }
    /// A button for it, at the right end of the bar.
    QToolButton* addCommand(QAction* action);

private:
    enum Page : std::uint8_t { Overview, Timeline, Host, Kernel, Compare, Output, Start };

    void addViews();
    void addBar();
    static Page pageOf(ViewId view);
    /// For a page with tabs, the one that was shown last.
    ViewId viewOf(Page page) const;
    /// Hides the pages and tabs that could only say that this session has nothing for them.
    void offerWhatHasData();
    void followSession();
    void showStartPage();
    void notePlace();
    void goTo(VisitedPlace place);

    Document& document_;
    Workspace& workspace_;
    std::map<ViewId, QWidget*> views_;
    QStackedWidget* stack_ = new PageStack; ///< In the order of Page.
    LaunchStepper* stepper_;
    TabbedPage* kernel_;
    TabbedPage* compare_;
    QWidget* bar_ = nullptr;
    QBoxLayout* commands_ = makeRow({});
    QTabBar* tabs_; ///< In the order of Page.
    QAction *back_, *forward_;
    ViewId current_ = ViewId::Overview;
    History history_;
};

} // namespace wg::ui
