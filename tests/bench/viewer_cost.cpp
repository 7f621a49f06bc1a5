// Times the conversion of captures and the window on generated sessions. Needs no GPU and no
// display.
//     viewer-cost [EVENTS [FOLDER]]        With FOLDER, the sessions stay there.
#include "core/record/timeline/timeline_import.h"
#include "tests/bench/generated_run.h"
#include "ui/common/widgets.h"
#include "ui/timeline/timeline_scene.h"
#include "ui/window/main_window.h"

#include <QAbstractItemView>
#include <QApplication>
#include <QScrollBar>

#include <chrono>
#include <fstream>
#include <random>

namespace wg::bench {
namespace {

constexpr QSize screen(1920, 1080);

double secondsOf(const std::function<void()>& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double percentile95(std::vector<double> values) {
    std::ranges::sort(values);
    return values.at(values.size() * 95 / 100);
}

/// "VmRSS:" now, or "VmHWM:" at the most.
double bytesOf(std::string_view field) {
    std::ifstream status("/proc/self/status");
    double kibibytes = 0;
    for (std::string word; status >> word;) {
        if (word == field) {
            status >> kibibytes;
        }
    }
    return kibibytes * 1024;
}

void show(std::string_view what, double value, std::string_view unit, double limit = INFINITY) {
    fmt::print(
        "{:<58}{:>8.2f} {:<8}{}\n", what, value, unit,
        limit == INFINITY ? "" : fmt::format("{} {}", value <= limit ? "meets" : "MISSES", limit));
    std::fflush(stdout);
}

void waitUntil(const std::function<bool()>& condition) {
    while (!condition()) {
        QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
    }
}

fs::path makeSession(const fs::path& folder, std::size_t events, bool isTimed) {
    const fs::path captures = folder / "captures";
    fs::path session = folder / fmt::format("generated-{}{}", events, sessionExtension);
    fs::remove(session);
    const auto count = static_cast<double>(generateCapture(captures, events));
    const double seconds = secondsOf([&] {
        importTimeline(captures, session, "");
        writeAnalysis(session, {{.command = {.arguments = {"generated"}},
                                 .measurements = {{Measurement::Timeline}}}});
    });
    fs::remove_all(captures);
    if (!isTimed) {
        return session;
    }
    show("Captures into a session, for a million events", seconds / count * 1e6, "s", 1);
    show("On disk, an event", static_cast<double>(fs::file_size(session)) / count, "bytes", 64);
    return session;
}

void openAndPaint(ui::MainWindow& window, const fs::path& session) {
    const auto before = window.document().open();
    window.workspace().openAny(ui::qs(session.string()));
    waitUntil([&] { return window.document().open() != before; });
    QCoreApplication::processEvents();
    window.repaint();
}

/// Milliseconds for each of 400 frames, at zooms that are spread evenly over the powers of ten.
std::vector<double> paintAtEveryZoom(const ui::SessionPointer& open) {
    ui::TimelineScene scene(open, QApplication::font());
    QImage image(scene.size = screen, QImage::Format_RGB32);
    const auto whole = static_cast<double>(open->timeline.whole.duration());
    std::mt19937 random(3);
    std::uniform_real_distribution<double> fraction;
    std::vector<double> times(400);
    for (auto& time : times) {
        scene.span = 1000 * std::pow(whole / 1000, fraction(random));
        scene.start = (whole - scene.span) * fraction(random);
        time = 1000 * secondsOf([&] {
                   QPainter painter(&image);
                   scene.paint(painter, QApplication::palette());
               });
    }
    return times;
}

void timeTheTimeline(ui::MainWindow& window, const fs::path& folder, std::size_t events) {
    openAndPaint(window, makeSession(folder, 100'000, false));
    const auto small = window.document().open();
    const fs::path path = makeSession(folder, events, true);
    const double bytesBefore = bytesOf("VmRSS:");
    const auto perEvent = [&](const char* field) {
        return (bytesOf(field) - bytesBefore) / static_cast<double>(events);
    };
    show("Opening, to the first usable frame", secondsOf([&] { openAndPaint(window, path); }), "s",
         2);
    show("Findings about the whole program, off the GUI thread", secondsOf([&] {
             waitUntil([&] { return window.document().analysis()->coversTimeline; });
         }),
         "s", 2);
    show("Memory while it is open, an event", perEvent("VmRSS:"), "bytes", 48);
    show("Memory at the peak of opening, an event", perEvent("VmHWM:"), "bytes");

    const auto open = window.document().open();
    const Trace& trace = open->session.trace;
    show("Kernel summary", secondsOf([&] { summarizeKernels(open->session); }), "s", 2);
    show("Summary of a measured range",
         secondsOf([&] { summarizeInterval(trace, open->timeline.whole); }), "s", 2);
    show("Search that matches most events", secondsOf([&] { findEvent(trace, "e", 0, false); }),
         "s", 2);
    const double many = percentile95(paintAtEveryZoom(open)),
                 few = percentile95(paintAtEveryZoom(small));
    show("Painting the timeline, 95th percentile", many, "ms", 16);
    show("The same for 100,000 events", few, "ms");
    show("Their ratio", many / few, "", 2);
}

void timeTheSourceView(ui::MainWindow& window, const fs::path& folder) {
    const fs::path path = makeSession(folder, 1000, false);
    Session session = loadSession(path);
    generateProfile(session, 50'000);
    writeAnalysis(path, session);
    auto& document = window.document();
    const auto showLaunch = [&](LaunchId id, std::optional<std::size_t> row) {
        document.showLaunch(id, row);
        waitUntil([&] { return document.launch() && document.launch()->facts.id == id; });
        QCoreApplication::processEvents();
        window.repaint();
    };
    show("Opening a session with a 50,000-instruction kernel",
         secondsOf([&] { openAndPaint(window, path); }), "s");
    showLaunch(2, {});
    show("Its source view, at the last of 10,000 lines", secondsOf([&] { showLaunch(1, 49'999); }),
         "s", 0.5);
    std::vector<double> times;
    for (const char* name : {"Source pane", "SASS pane"}) {
        auto* pane = window.findChild<QAbstractItemView*>(name);
        for (int page = 0; page < 100; ++page) {
            times.push_back(1000 * secondsOf([&] {
                                pane->verticalScrollBar()->triggerAction(
                                    QScrollBar::SliderPageStepSub);
                                pane->repaint();
                            }));
        }
    }
    show("Scrolling it by a page, 95th percentile", percentile95(times), "ms", 16);
}

} // namespace
} // namespace wg::bench

int main(int argc, char** argv) {
    const wg::TemporaryFolder scratch;
    const wg::fs::path folder = argc > 2 ? wg::fs::absolute(argv[2]) : scratch.path();
    const std::size_t events = argc > 1 ? std::stoull(argv[1]) : 10'000'000;
    qputenv("QT_QPA_PLATFORM", "offscreen");
    qputenv("XDG_CONFIG_HOME", scratch.path().c_str());
    const QApplication application(argc, argv);
    QApplication::setOrganizationName("warpglass");
    wg::ui::MainWindow window;
    window.resize(wg::bench::screen);
    window.show();
    fmt::print("{} generated events, {} cores\n", wg::formatCount(events),
               QThread::idealThreadCount());
    wg::bench::timeTheTimeline(window, folder, events);
    wg::bench::timeTheSourceView(window, folder);
}
