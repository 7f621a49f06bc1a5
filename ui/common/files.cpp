#include "ui/common/files.h"

#include "core/base/error.h"
#include "ui/common/widgets.h"

#include <QFileDialog>

namespace wg::ui {

QString askWhereToWrite(QWidget* parent, const QString& title, const QString& suggestion,
                        const QString& filters) {
    QFileDialog dialog(parent, title, {}, filters);
    // "Tables (*.csv)" makes "csv" the ending.
    const auto follow = [&](const QString& filter) {
        dialog.setDefaultSuffix(filter.section("(*.", 1).section(')', 0, 0));
    };
    QObject::connect(&dialog, &QFileDialog::filterSelected, &dialog, follow);
    follow(filters.section(";;", 0, 0));
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    const QString ending = "." + dialog.defaultSuffix();
    dialog.selectFile(suggestion.endsWith(ending) ? suggestion : suggestion + ending);
    if (dialog.exec() != QDialog::Accepted) {
        return {};
    }
    return dialog.selectedFiles().value(0);
}

void attempt(QWidget* parent, const QString& failure, const std::function<void()>& work) {
    try {
        work();
    } catch (const std::exception& error) {
        showError(parent, failure, qs(explainFailure(error)));
    }
}

} // namespace wg::ui
