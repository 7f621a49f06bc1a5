// File > Export.
#include "core/report/export.h"
#include "ui/banks/bank_view.h"
#include "ui/common/files.h"
#include "ui/export/pictures.h"
#include "ui/timeline/timeline_view.h"
#include "ui/window/main_window.h"
#include "ui/window/questions.h"

#include <QDockWidget>
#include <QFileInfo>
#include <QMenu>

namespace wg::ui {

void MainWindow::addExportMenu(QMenu* parent) {
    auto* menu = parent->addMenu("&Export");
    needSession_ << menu->menuAction();
    const auto stem = [this] { return QFileInfo(workspace_.name()).baseName(); };
    const auto addReport = [=, this](QMenu* to, const QString& title, const QString& filter,
                                     const char* format, const std::string& table = "") {
        to->addAction(title + "…", this, [=, this] {
            const QString path = askWhereToWrite(
                this, "Export", stem() + qs(table.empty() ? "" : "-" + table), filter);
            if (path.isEmpty()) {
                return;
            }
            const QString failure =
                runBehindProgress(this, "Exporting…", [&, open = document_.open()] {
                    exportSession(open->session, format, {.table = table}, path.toStdString());
                });
            if (!failure.isEmpty()) {
                showError(this, "The export failed", failure);
            }
        });
    };
    const auto addPicture =
        [=, this](const QString& title,
                  const std::function<void(const fs::path&, std::string_view)>& save) {
            return menu->addAction(title + "…", this, [=, this] {
                const QString path = askWhereToWrite(this, "Export", stem(),
                                                     "PNG pictures (*.png);;SVG pictures (*.svg)");
                if (!path.isEmpty()) {
                    attempt(this, "The export failed", [&] {
                        save(path.toStdString(), path.endsWith(".svg") ? "svg" : "png");
                    });
                }
            });
        };
    addReport(menu, "&Report as HTML", "Web pages (*.html)", "html");
    addReport(menu, "&Trace for Perfetto",
              "Chrome traces (*.json);;Compressed Chrome traces (*.json.gz)", "trace");
    addReport(menu, "Findings as &Warnings", "Text (*.txt)", "warnings");
    auto* tables = menu->addMenu("Table as &CSV");
    for (const auto& [key, title] : reportTables) {
        addReport(tables, title, "Tables (*.csv)", "csv", key);
    }
    menu->addSeparator();
    addPicture("Picture of the Time&line", [this](const fs::path& path, std::string_view format) {
        saveTimeline(*dynamic_cast<TimelineView*>(docks_[ViewId::Timeline]->widget())->scene(),
                     path, format);
    });
    auto* banks = dynamic_cast<BankView*>(docks_[ViewId::BankMap]->widget());
    auto* bankMap = addPicture("Picture of the &Bank Map",
                               [banks](const fs::path& path, std::string_view format) {
                                   banks->savePicture(path, format);
                               });
    connect(menu, &QMenu::aboutToShow, this, [=] { bankMap->setEnabled(banks->hasPicture()); });
}

} // namespace wg::ui
