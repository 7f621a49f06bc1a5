#include "ui/start/start_page.h"

#include "core/base/process.h"
#include "core/base/text.h"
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

QLayout* makeHead(qreal devicePixelRatio) {
    auto* icon = new QLabel;
    icon->setPixmap(QIcon(":/icons/warpglass.svg").pixmap(QSize(56, 56), devicePixelRatio));
    auto* titles = new QWidget;
    auto* column = makeColumn(titles, 6);
    column->addWidget(makeHeading("Warpglass", 2.2));
    column->addWidget(
        makeMutedLabel("Which line of your CUDA code is slow, why, and what to change."));
    auto* head = makeRow({icon});
    head->addWidget(titles, 1);
    return head;
}

QWidget* makeChoices(Workspace& workspace) {
    auto* choices = new QWidget;
    auto* column = makeColumn(choices, 0, 16);
    column->addWidget(makeChoice("&Profile a Program…",
                                 "Run it, and see its timeline and findings.",
                                 [&workspace] { workspace.chooseProgram(); }));
    column->addWidget(
        makeChoice("&Open a Session…",
                   "Ours, or a file of nvprof, Nsight Systems or PyTorch. No GPU is needed.",
                   [&workspace] { workspace.chooseSession(); }));
    column->addWidget(makeChoice("Take the &Tour",
                                 "Small kernels with classic faults, beside their cures.",
                                 [&workspace] { workspace.openTour(); }));
    return choices;
}

QWidget* makeRecent(Workspace& workspace) {
    auto* recent = new QWidget;
    auto* list = makeColumn(recent, 6, 6);
    QObject::connect(&workspace, &Workspace::recentFilesChanged, recent,
                     [list, &workspace] { listRecent(*list, workspace); });
    listRecent(*list, workspace);
    return recent;
}

/// The doctor's last line is its verdict.
void addVerdict(QLabel& label, const ProcessOutput& doctor) {
    const auto lines = splitLines(trim(doctor.text));
    if (doctor.status != 0 && !lines.empty()) {
        label.setText(label.text() + "\n" + qs(lines.back()) +
                      " Help > Check This Machine says why.");
    }
}

} // namespace

StartPage::StartPage(Workspace& workspace) {
    setObjectName("Start page");
    setAutoFillBackground(true);
    setBackgroundRole(QPalette::Base);

    auto* body = makeRow({});
    body->setSpacing(24);
    body->addWidget(makeChoices(workspace), 3);
    body->addWidget(makeRecent(workspace), 2);
    auto* foot = makeMutedLabel("You can also drop a program or a session on this window.");

    auto* page = new QWidget;
    page->setFixedWidth(46 * fontMetrics().height());
    auto* column = makeColumn(page, 0, 22);
    column->addStretch(2);
    column->addLayout(makeHead(devicePixelRatio()));
    column->addLayout(body);
    column->addWidget(foot);
    column->addStretch(3);
    setLayout(makeRow({nullptr, page, nullptr}));

    checking_.run([] { return runDoctor(); },
                  [foot](const ProcessOutput& doctor) { addVerdict(*foot, doctor); });
}

} // namespace wg::ui
