// warpglass-gui: the window, and the painter of the pictures that `warpglass export` writes.
#include "core/base/error.h"
#include "core/base/text.h"
#include "ui/export/pictures.h"
#include "ui/window/main_window.h"

#include <QApplication>
#include <QTimer>

namespace {

/// --picture VIEW FORMAT SESSION FILE LAUNCH, from `warpglass export`.
constexpr int wordsOfPicture = 6;

int savePicture(char** words) {
    const char* view = words[1];
    const char* format = words[2];
    const char* session = words[3];
    const char* file = words[4];
    const char* launch = words[5];
    try {
        wg::ui::applyTheme(wg::ui::Theme::Light);
        wg::ui::savePictureOfSession(view, session, std::stoul(launch), file, format);
        return 0;
    } catch (const std::exception& error) {
        fmt::print(stderr, "warpglass: {}\n", wg::printable(wg::explainFailure(error)));
        return wg::Error::ownFailure;
    }
}

} // namespace

int main(int argc, char** argv) {
    // Qt gets none of the words: it would take the program's own -style or -title for itself.
    QStringList words;
    for (int i = 1; i < argc; ++i) {
        words << QString::fromLocal8Bit(argv[i]);
    }
    int one = 1;
    const QApplication application(one, argv);
    QApplication::setOrganizationName("warpglass");
    QApplication::setApplicationName("warpglass");
    QApplication::setDesktopFileName("warpglass");

    if (words.size() == wordsOfPicture && words.front() == "--picture") {
        return savePicture(argv + 1);
    }

    wg::ui::MainWindow window;
    window.show();
    if (words.value(0) == "--") {
        words.removeFirst();
    }
    QTimer::singleShot(0, &window, [&] {
        if (words == QStringList{"--tour"}) {
            window.workspace().openTour();
        } else if (!words.isEmpty()) {
            window.workspace().openAny(words.front(), words.mid(1));
        }
    });
    return QApplication::exec();
}
