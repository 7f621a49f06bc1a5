// The main window's commands.
#include "core/base/installation.h"
#include "core/record/partial_folder.h"
#include "ui/common/icons.h"
#include "ui/help/manual_window.h"
#include "ui/kernel/launch_stepper.h"
#include "ui/source/editor.h"
#include "ui/source/source_view.h"
#include "ui/window/main_window.h"

#include <QActionGroup>
#include <QMenuBar>
#include <QMessageBox>
#include <QSettings>

namespace wg::ui {
namespace {

struct ViewCommand {
    ViewId view;
    const char* title;
    const char* keys;
};

constexpr auto viewCommands = std::to_array<ViewCommand>({
    {ViewId::Overview, "&Overview", "Ctrl+1"},
    {ViewId::Timeline, "&Timeline", "Ctrl+2"},
    {ViewId::Host, "&Host", "Ctrl+H"},
    {ViewId::Summary, "Kernel S&ummary", "Ctrl+3"},
    {ViewId::Source, "&Source", "Ctrl+4"},
    {ViewId::Memory, "&Memory", "Ctrl+5"},
    {ViewId::BankMap, "Ban&k Map", "Ctrl+6"},
    {ViewId::LaunchedFrom, "&Launched From", "Ctrl+L"},
    {ViewId::Metrics, "Metr&ics", "Ctrl+7"},
    {ViewId::Compare, "&Compare", "Ctrl+8"},
    {ViewId::Edit, "Tr&y an Edit", "Ctrl+T"},
    {ViewId::Output, "Out&put", "Ctrl+9"},
});

/// A single & would mark a key.
QString literalTitle(QString text) {
    return text.replace("&", "&&");
}

void showText(QWidget* parent, const QString& title, const QString& text) {
    auto* dialog = new QDialog(parent);
    dialog->setWindowTitle(title);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    auto* label = makeLabel(text);
    label->setWordWrap(false);
    label->setFont(codeFont());
    auto* column = makeColumn(dialog, 14, 10);
    column->addWidget(label);
    column->addWidget(makeButton("Close", [dialog] { dialog->close(); }), 0, Qt::AlignRight);
    dialog->show();
}

} // namespace

void MainWindow::addFileMenu() {
    auto* menu = menuBar()->addMenu("&File");
    needIdle_ << menu->addAction(icon("profile"), "&Profile a Program…", QKeySequence::New, this,
                                 [this] { workspace_.chooseProgram(); })
              << menu->addAction(icon("open"), "&Open Session…", QKeySequence::Open, this,
                                 [this] { workspace_.chooseSession(); });
    addRecentMenu(menu);
    addRecoverMenu(menu);
    menu->addSeparator();
    needSession_ << menu->addAction(icon("save"), "&Save", QKeySequence::Save, this,
                                    [this] { workspace_.save(); });
    needSession_ << menu->addAction("Save &As…", QKeySequence("Ctrl+Shift+S"), this,
                                    [this] { workspace_.saveAs(); });
    addExportMenu(menu);
    menu->addSeparator();
    needSession_ << menu->addAction("&Close Session", QKeySequence("Ctrl+W"), this,
                                    [this] { workspace_.closeSession(); });
    menu->addAction("&Quit", QKeySequence("Ctrl+Q"), this, &QWidget::close);
}

void MainWindow::addRecentMenu(QMenu* parent) {
    auto* menu = parent->addMenu("Open &Recent");
    needIdle_ << menu->menuAction();
    connect(menu, &QMenu::aboutToShow, this, [this, menu] {
        menu->clear();
        for (const auto& path : Workspace::recentFiles()) {
            menu->addAction(literalTitle(path), this, [this, path] { workspace_.openAny(path); });
        }
        if (menu->isEmpty()) {
            menu->addAction("None yet")->setEnabled(false);
        }
    });
}

void MainWindow::addRecoverMenu(QMenu* parent) {
    auto* menu = parent->addMenu("Reco&ver");
    needIdle_ << menu->menuAction();
    connect(menu, &QMenu::aboutToShow, this, [this, menu] {
        menu->clear();
        for (const auto& folder : abandonedFolders()) {
            menu->addAction(literalTitle(qs(folder.stem().string())), this,
                            [this, folder] { workspace_.recover(folder); });
        }
        if (menu->isEmpty()) {
            menu->addAction("No recording was cut off")->setEnabled(false);
        }
    });
}

void MainWindow::addRunMenu() {
    auto* menu = menuBar()->addMenu("&Run");
    analyze_ = menu->addAction("Analyse This &Kernel", QKeySequence("Ctrl+K"), this, [this] {
        workspace_.analyze(document_.launch()->facts.id, document_.launch()->missing());
    });
    needProgram_ << menu->addAction(
        "Analyse &All Kernels", QKeySequence("Ctrl+Shift+K"), this,
        [this] { workspace_.analyze(0, {launchMeasurements.begin(), launchMeasurements.end()}); });
    menu->addSeparator();
    auto* again = menu->addAction("&Run Again and Compare", QKeySequence("F5"), this,
                                  [this] { workspace_.runAgain(); });
    needProgram_ << again;
    needSession_ << menu->addAction("Open &Baseline…", QKeySequence("Ctrl+B"), this,
                                    [this] { workspace_.chooseBaseline(); });
    menu->addSeparator();
    stop_ = menu->addAction("&Stop", QKeySequence("Shift+F5"), this, [this] { workspace_.stop(); });
    again->setIcon(icon("again"));
    stop_->setIcon(icon("stop"));
    analyze_->setIcon(icon("analyse"));
    againButton_ = pages_->addCommand(again);
    stopButton_ = pages_->addCommand(stop_);
}

void MainWindow::addViewMenu() {
    auto* menu = menuBar()->addMenu("&View");
    menu->addActions({pages_->backAction(), pages_->forwardAction()});
    menu->addSeparator();
    for (const ViewCommand& command : viewCommands) {
        menu->addAction(command.title, QKeySequence(command.keys), this,
                        [this, &command] { showView(command.view); });
    }
    menu->addSeparator();
    LaunchStepper* stepper = &pages_->stepper();
    menu->addAction("Next Kernel", QKeySequence("Ctrl+PgDown"), this,
                    [stepper] { stepper->stepKernel(1); });
    menu->addAction("Previous Kernel", QKeySequence("Ctrl+PgUp"), this,
                    [stepper] { stepper->stepKernel(-1); });
    menu->addAction("Next Launch", QKeySequence("Ctrl+]"), this,
                    [stepper] { stepper->stepLaunch(true); });
    menu->addAction("Previous Launch", QKeySequence("Ctrl+["), this,
                    [stepper] { stepper->stepLaunch(false); });
    const auto stepHotspot = [this](int by) {
        return [this, by] {
            showView(ViewId::Source);
            pages_->view<SourceView>(ViewId::Source).stepHotspot(by);
        };
    };
    menu->addAction("&Next Hotspot", QKeySequence("F8"), this, stepHotspot(1));
    menu->addAction("&Previous Hotspot", QKeySequence("Shift+F8"), this, stepHotspot(-1));
    menu->addAction("&Open in Editor", QKeySequence("Ctrl+E"), this, [this] {
        showView(ViewId::Source);
        pages_->view<SourceView>(ViewId::Source).openInEditor();
    });
    menu->addAction("&Editor…", this, [this] { chooseEditor(this); });
    menu->addSeparator();
    addThemeMenu(menu);
}

void MainWindow::addThemeMenu(QMenu* parent) {
    auto* themes = parent->addMenu("&Theme");
    auto* group = new QActionGroup(themes);
    for (const auto& [name, theme] : {std::pair{"Follow the D&esktop", Theme::Desktop},
                                      {"&Light", Theme::Light},
                                      {"&Dark", Theme::Dark}}) {
        auto* action =
            group->addAction(themes->addAction(name, this, [this, theme] { setTheme(theme); }));
        action->setCheckable(true);
        action->setChecked(QSettings().value("theme").toInt() == static_cast<int>(theme));
    }
}

void MainWindow::showManual(const QString& page) {
    auto* manual = dynamic_cast<ManualWindow*>(findChild<QDialog*>("Manual"));
    if (!manual) {
        manual = new ManualWindow(this);
    }
    manual->show();
    manual->raise();
    manual->activateWindow();
    manual->showPage(page);
}

void MainWindow::addHelpMenu() {
    auto* menu = menuBar()->addMenu("&Help");
    menu->addAction(icon("manual"), "&Manual", QKeySequence("F1"), this,
                    [this] { showManual("window.md"); });
    menu->addAction("&Keys", this, [this] { showManual("window.md#keys"); });
    menu->addSeparator();
    needIdle_ << menu->addAction(icon("tour"), "Take the &Tour", this,
                                 [this] { workspace_.openTour(); });
    runTour_ = menu->addAction("&Profile the Tour's Program Here", this,
                               [this] { workspace_.runTourProgram(); });
    menu->addSeparator();
    menu->addAction("&Check This Machine", this, [this] {
        checking_.run([] { return runDoctor(); },
                      [this](const ProcessOutput& doctor) {
                          workspace_.noteMachine(doctor.status == 0);
                          showText(this, "This Machine", qs(trim(doctor.text)));
                      });
    });
    menu->addAction("&About", this, [this] {
        QMessageBox::about(
            this, "Warpglass",
            "Warpglass " + qs(version()) +
                ", a profiler for CUDA.\n\nIts source is under the MIT licence. "
                "This window links Qt Charts, and so is distributed under the GNU GPL, version 3.");
    });
}

} // namespace wg::ui
