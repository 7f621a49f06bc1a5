#include "ui/common/files.h"

#include "ui/common/widgets.h"

#include <QFileDialog>

namespace wg::ui {

QString askWhereToWrite(QWidget* parent, const QString& title, const QString& suggestion,
                        const QString& filters) {
    QFileDialog dialog(parent, title, {}, filters);
    const auto follow = [&](const QString& filter) {
        dialog.setDefaultSuffix(filter.section("(*.", 1).section(')', 0, 0));
    };
    QObject::connect(&dialog, &QFileDialog::filterSelected, &dialog, follow);
    follow(filters.section(";;", 0, 0));
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    const QString ending = "." + dialog.defaultSuffix();
    dialog.selectFile(suggestion.endsWith(ending) ? suggestion : suggestion + ending);
    return dialog.exec() == QDialog::Accepted ? dialog.selectedFiles().value(0) : QString();
}

void attempt(QWidget* parent, const QString& failure, const std::function<void()>& work) {
    try {
        work();
    } catch (const std::exception& error) {
        showError(parent, failure, error.what());
    }
}

} // namespace wg::ui
