#include "ui/source/editor.h"

#include "ui/common/widgets.h"

#include <QInputDialog>
#include <QProcess>
#include <QSettings>

namespace wg::ui {

bool chooseEditor(QWidget* parent) {
    QStringList commands{"code --goto %f:%l",
                         "clion --line %l %f",
                         "kate --line %l %f",
                         "qtcreator -client %f:%l",
                         "gedit +%l %f",
                         "emacsclient -n +%l %f",
                         "x-terminal-emulator -e vim +%l %f"};
    if (const auto known = QSettings().value("editor").toString(); !known.isEmpty()) {
        commands.prepend(known);
    }
    commands.removeDuplicates();
    bool accepted = false;
    const QString command = QInputDialog::getItem(
        parent, "Editor", "The command that opens the file %f at line %l:", commands, 0, true,
        &accepted);
    if (accepted) {
        QSettings().setValue("editor", command);
    }
    return accepted;
}

QStringList editorWords(const QString& command, const QString& file, int line) {
    auto words = QProcess::splitCommand(command.contains("%f") ? command : command + " %f");
    for (auto& word : words) {
        word.replace("%l", QString::number(line)).replace("%f", file);
    }
    return words;
}

void openEditor(QWidget* parent, const QString& file, int line) {
    const auto command = [] { return QSettings().value("editor").toString().trimmed(); };
    if (command().isEmpty() && (!chooseEditor(parent) || command().isEmpty())) {
        return;
    }
    auto words = editorWords(command(), file, line);
    if (const QString program = words.takeFirst(); !QProcess::startDetached(program, words)) {
        showError(parent, "The editor did not start",
                  program + " cannot be run. Choose another with View > Editor.");
    }
}

} // namespace wg::ui
