#include "ui/export/pictures.h"

#include "core/base/error.h"
#include "core/exchange/import.h"
#include "ui/banks/lane_picture.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"

#include <QApplication>
#include <QBuffer>
#include <QRawFont>
#include <QSvgGenerator>

namespace wg::ui {
namespace {

void save(QSize size, const std::function<void(QPainter&)>& paint, const fs::path& path,
          std::string_view format) {
    // Qt stands in for missing fonts with one that draws boxes, claims every character, and has no
    // tables.
    if (QRawFont::fromFont(QApplication::font()).fontTable("head").isEmpty()) {
        fail("This machine has no font to write in the picture with. Install one, such as "
             "fonts-dejavu-core.");
    }
    QBuffer bytes;
    const auto paintOn = [&](QPaintDevice& device) {
        QPainter painter(&device);
        paint(painter);
    };
    if (format == "svg") {
        QSvgGenerator svg(QSvgGenerator::SvgVersion::Svg11); // the default version cannot clip
        svg.setOutputDevice(&bytes);
        svg.setSize(size);
        svg.setViewBox(QRect({}, size));
        svg.setResolution(QImage(1, 1, QImage::Format_RGB32).logicalDpiY());
        svg.setTitle("Warpglass");
        svg.setDescription("");
        paintOn(svg);
        // Other machines may lack the font, and Qt's own name for the default one means nothing to
        // a browser.
        bytes.buffer().replace("font-family=\"Sans Serif\"",
                               "font-family=\"DejaVu Sans, sans-serif\"");
    } else {
        QImage image(2 * size, QImage::Format_RGB32);
        image.setDevicePixelRatio(2);
        paintOn(image);
        image.save(&bytes, "PNG");
    }
    writeAtomically(path,
                    [&](const fs::path& draft) { writeFile(draft, bytes.data().toStdString()); });
}

void saveWorstAccess(const Session& session, LaunchId launch, const fs::path& path,
                     std::string_view format) {
    const AccessSite* worst = nullptr;
    std::string caption;
    const auto waste = [](const AccessSite* site) {
        return std::tuple(
            site->totals.transactions > site->totals.ideal && site->kind.space == Space::Shared,
            site->totals.transactions - site->totals.ideal, site->totals.transactions);
    };
    for (const auto& [id, profile] : session.profiles) {
        for (std::size_t row = 0; row < profile.rows.size() && (launch == 0 || launch == id);
             ++row) {
            for (const auto& site : profile.rows[row].sites) {
                if (!site.patterns.empty() && (!worst || waste(&site) > waste(worst))) {
                    worst = &site;
                    caption = fmt::format(
                        "{}, {}", shortName(session.trace.seriesOf(session.trace.launch(id)).name),
                        linkTo(profile, row).text);
                }
            }
        }
    }
    if (!worst) {
        fail("There are no lane addresses to draw{}. Record with --analyze.",
             launch == 0 ? "" : " for that launch");
    }
    saveBankMap(*worstPattern(*worst), worst->kind, qs(caption), path, format);
}

} // namespace

void saveTimeline(TimelineScene scene, const fs::path& path, std::string_view format) {
    constexpr int mostStrips = 400;
    if (scene.strips().empty()) {
        fail("The session has no event to draw.");
    }
    scene.scroll = 0;
    scene.size.setHeight(scene.rulerHeight() +
                         std::min<int>(mostStrips, std::ssize(scene.strips())) *
                             scene.stripHeight());
    save(
        scene.size, [&](QPainter& painter) { scene.paint(painter, QApplication::palette()); }, path,
        format);
}

void saveBankMap(const LanePattern& pattern, AccessKind kind, const QString& caption,
                 const fs::path& path, std::string_view format) {
    LanePicture picture;
    picture.setMap(pattern, kind);
    const int line = picture.fontMetrics().height();
    picture.resize(60 * line, 4 * line + picture.map().rows * 5 * line / 4);
    const QSize size = picture.size() + QSize(2 * line, 5 * line);
    save(
        size,
        [&](QPainter& painter) {
            painter.fillRect(QRect({}, size), picture.palette().window());
            painter.setPen(colour::muted());
            painter.drawText(line, 3 * line / 2, caption);
            painter.setPen(picture.palette().text().color());
            painter.drawText(QRect(line, 2 * line, picture.width(), 5 * line / 2), Qt::TextWordWrap,
                             qs(picture.map().sentence));
            picture.render(&painter, {line, 9 * line / 2}, {}, {});
        },
        path, format);
}

void savePictureOfSession(std::string_view view, const fs::path& session, LaunchId launch,
                          const fs::path& path, std::string_view format) {
    if (view != "timeline") {
        return saveWorstAccess(loadAny(session), launch, path, format);
    }
    TimelineScene scene(std::make_shared<const OpenSession>(loadAny(session)),
                        QApplication::font());
    const Interval work = scene.timeline().gpuWork;
    scene.size.setWidth(1600);
    scene.span = 1.04 * std::max(50.0, static_cast<double>(work.duration()));
    scene.start = static_cast<double>(work.start) - scene.span / 52;
    saveTimeline(scene, path, format);
}

} // namespace wg::ui
