// The window: a start page until there is a session, then one dock for each view, with the menus
// and the status bar. The views know only the document; the workspace fills it.
#pragma once

#include "ui/common/theme.h"
#include "ui/window/workspace.h"

#include <QMainWindow>

#include <map>

class QLabel;
class QProgressBar;

namespace wg::ui {

class SourceView;

class MainWindow : public QMainWindow {
public:
    MainWindow();
    ~MainWindow() override;

    Document& document() { return document_; }
    Workspace& workspace() { return workspace_; }
    /// Brings it to the front, and gives it the focus.
    void showView(ViewId view);

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    void addViews();
    void arrangeViews();
    void restoreSize();
    void raiseViewOfSelection();
    void showTitlesOfLoneViews();
    void leaveStartPage();
    void addFileMenu();
    void addRecentMenu(QMenu* parent);
    void addRecoverMenu(QMenu* parent);
    void addExportMenu(QMenu* parent);
    void addRunMenu();
    void addViewMenu();
    void addThemeMenu(QMenu* parent);
    void addHelpMenu();
    void addStatusBar();
    void showProgress(int step, int steps, const QString& text);
    void refreshState();
    void refreshActions();
    void refreshStatusBar();
    void setTheme(Theme theme);

    Document document_;
    Workspace workspace_{document_, this};
    std::map<ViewId, QDockWidget*> docks_;
    SourceView* source_ = nullptr;
    QToolBar* tools_ = nullptr;
    /// The actions that are enabled only while nothing runs, and also with a session, and also with
    /// one that has a program.
    QList<QAction*> needIdle_, needSession_, needProgram_;
    QAction *analyze_ = nullptr, *stop_ = nullptr;
    QLabel *activity_ = nullptr, *warnings_ = nullptr;
    QProgressBar* progress_ = nullptr;
    Background checking_;
    bool unlocked_ = false;         ///< The user is moving the views.
    bool raisedProperties_ = false; ///< It is in front because of the selection, not the user.
};

} // namespace wg::ui
