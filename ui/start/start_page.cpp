#include "ui/start/start_page.h"

#include "core/base/installation.h"
#include "core/base/process.h"
#include "core/record/partial_folder.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"

#include <QFileInfo>

namespace wg::ui {
namespace {

QWidget* makeChoice(const QString& title, const QString& text, Action action) {
    auto* button = new QPushButton(title);
    button->setAutoDefault(true); // Enter presses it
    button->setFont(scaledFont(1.15, true));
    button->setMinimumHeight(2 * button->fontMetrics().height() + 2);
    QObject::connect(button, &QPushButton::clicked, button, std::move(action));
    auto* choice = new QWidget;
    auto* column = makeColumn(choice, 0, 4);
    column->addWidget(button);
    column->addWidget(makeMutedLabel(text));
    return choice;
}

void listRecent(QBoxLayout& list, Workspace& workspace) {
    clearLayout(&list);
    const auto folders = abandonedFolders();
    if (!folders.empty()) {
        list.addWidget(makeHeading("Recordings that were cut off", 1.1));
    }
    for (const auto& folder : folders) {
        auto* link = makeLinks({{"Recover " + qs(folder.stem().string()),
                                 [&workspace, folder] { workspace.recover(folder); }}});
        link->setToolTip(plainTip(qs(folder.string())));
        list.addWidget(link);
    }
    list.addWidget(makeHeading("Recent sessions", 1.1));
    if (Workspace::recentFiles().isEmpty()) {
        list.addWidget(makeMutedLabel("Those that you open or save appear here."));
    }
    for (const auto& path : Workspace::recentFiles()) {
        auto* link = makeLinks(
            {{QFileInfo(path).fileName(), [&workspace, path] { workspace.openAny(path); }}});
        link->setToolTip(plainTip(path));
        list.addWidget(link);
    }
    list.addStretch();
}

} // namespace

StartPage::StartPage(Workspace& workspace) {
    setObjectName("Start page");
    setAutoFillBackground(true);
    setBackgroundRole(QPalette::Base);
    auto* icon = new QLabel;
    icon->setPixmap(QIcon(":/icons/warpglass.svg").pixmap(QSize(56, 56), devicePixelRatio()));
    auto *titles = new QWidget, *choices = new QWidget, *recent = new QWidget, *page = new QWidget;
    makeColumn(titles, 6)->addWidget(makeHeading("Warpglass", 2.2));
    titles->layout()->addWidget(
        makeMutedLabel("Which line of your CUDA code is slow, why, and what to change."));
    makeColumn(choices, 0, 16)
        ->addWidget(makeChoice("&Profile a Program…", "Run it, and see its timeline and findings.",
                               [&workspace] { workspace.chooseProgram(); }));
    choices->layout()->addWidget(
        makeChoice("&Open a Session…",
                   "Ours, or a file of nvprof, Nsight Systems or PyTorch. No GPU is needed.",
                   [&workspace] { workspace.chooseSession(); }));
    choices->layout()->addWidget(
        makeChoice("Take the &Tour", "Small kernels with classic faults, beside their cures.",
                   [&workspace] { workspace.openTour(); }));
    auto* list = makeColumn(recent, 6, 6);
    auto* machine = makeMutedLabel("You can also drop a program or a session on this window.");

    auto* column = makeColumn(page, 0, 22);
    auto *head = makeRow({icon}), *body = makeRow({});
    head->addWidget(titles, 1);
    body->setSpacing(24);
    body->addWidget(choices, 3);
    body->addWidget(recent, 2);
    column->addStretch(2);
    column->addLayout(head);
    column->addLayout(body);
    column->addWidget(machine);
    column->addStretch(3);
    page->setFixedWidth(46 * fontMetrics().height());
    setLayout(makeRow({nullptr, page, nullptr}));

    connect(&workspace, &Workspace::recentFilesChanged, this,
            [list, &workspace] { listRecent(*list, workspace); });
    listRecent(*list, workspace);
    checking_.run([] { return runForOutput(installationRoot() / "bin/warpglass", {"doctor"}); },
                  [machine](const ProcessOutput& doctor) {
                      const auto lines = splitLines(trim(doctor.text));
                      if (lines.empty() || doctor.status == 0) {
                          return;
                      }
                      machine->setText(machine->text() + "\n" + qs(lines.back()) +
                                       " Help > Check This Machine says why.");
                  });
}

} // namespace wg::ui
