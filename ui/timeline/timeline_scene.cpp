#include "ui/timeline/timeline_scene.h"

#include "ui/common/theme.h"
#include "ui/common/widgets.h"

#include <QPaintEngine>
#include <QPainterPath>

#include <cmath>
#include <future>
#include <mutex>

namespace wg::ui {
namespace {

constexpr int indent = 12;

QColor colourOf(const Series& series, const std::map<std::string_view, std::size_t>& kernelRanks) {
    using namespace colour;
    constexpr std::array kernels{blue, green, deepBlue, purple};
    switch (series.kind) {
    case EventKind::Kernel: return kernels.at(kernelRanks.at(series.name) % kernels.size());
    case EventKind::Copy:
    case EventKind::Migration: return orange;
    case EventKind::Memset: return yellow;
    case EventKind::Range:
    case EventKind::GpuRange:
    case EventKind::GraphLaunch: return {0xB9, 0xCF, 0xE0};
    case EventKind::PageFault:
    case EventKind::Overhead: return red;
    default: return (series.flags & event_flags::failed) != 0 ? red : grey;
    }
}

/// As many decimals as tell one tick from the next.
QString tickLabel(double time, double step, double latest) {
    const auto [unit, name] = latest >= 1e9   ? std::pair(1e9, "s")
                              : latest >= 1e6 ? std::pair(1e6, "ms")
                                              : std::pair(1e3, "µs");
    return QString::number(
               time / unit, 'f',
               std::max(0, static_cast<int>(std::ceil(std::log10(unit / step) - 1e-9)))) +
           " " + name;
}

} // namespace

TimelineScene::TimelineScene(SessionPointer open, const QFont& font)
    : open_(std::move(open)), font_(font), metrics_(font) {
    std::map<std::string_view, std::size_t> ranks;
    for (const auto& kernel : open_->analysis.kernels) {
        ranks.emplace(kernel.name, ranks.size());
    }
    for (const auto& series : trace().series) {
        ranks.emplace(series.name, 0);
        colours_.push_back(colourOf(series, ranks).rgb());
    }
    for (const auto& row : timeline().rows) {
        if (!row.lanes.empty()) {
            widestLabel_ = std::max(widestLabel_, metrics_.horizontalAdvance(qs(row.label)) +
                                                      (row.level + 2) * indent);
        }
    }
    layOut();
}

void TimelineScene::layOut() {
    strips_.clear();
    const auto& rows = timeline().rows;
    for (std::size_t row = 0; row < rows.size(); ++row) {
        if (rows[row].lanes.empty()) {
            strips_.push_back({row, nullptr});
        }
        for (const auto& lane : rows[row].lanes) {
            strips_.push_back({row, &lane});
        }
        if (const int level = rows[row].level; folded_.contains(row)) {
            while (row + 1 < rows.size() && rows[row + 1].level > level) {
                ++row;
            }
        }
    }
}

void TimelineScene::toggleHeading(std::size_t row) {
    if (folded_.erase(row) == 0) {
        folded_.insert(row);
    }
    layOut();
}

std::optional<std::size_t> TimelineScene::stripAt(int y) const {
    const auto strip = static_cast<std::size_t>((y - rulerHeight() + scroll) / stripHeight());
    return y >= rulerHeight() && strip < strips_.size() ? std::optional(strip) : std::nullopt;
}

std::optional<EventIndex> TimelineScene::eventAt(QPoint point) const {
    const auto strip = stripAt(point.y());
    if (!strip || !strips_[*strip].lane || point.x() < labelWidth()) {
        return std::nullopt;
    }
    const Lane& lane = *strips_[*strip].lane;
    const auto position = lane.nearest(std::llround(timeAt(point.x())), std::llround(4 * scale()));
    return position ? std::optional(lane.events()[*position]) : std::nullopt;
}

std::optional<TimelineScene::Place> TimelineScene::placeOf(EventIndex event,
                                                           std::size_t preferred) const {
    const auto startOf = [&](EventIndex index) { return trace().events[index].start; };
    const auto in = [&](std::size_t strip) -> std::optional<Place> {
        if (strip >= strips_.size() || !strips_[strip].lane) {
            return std::nullopt;
        }
        const auto events = strips_[strip].lane->events();
        const auto candidates = std::ranges::equal_range(events, startOf(event), {}, startOf);
        const auto found = std::ranges::find(candidates, event);
        return found == candidates.end()
                   ? std::nullopt
                   : std::optional(Place{strip, static_cast<std::size_t>(found - events.begin())});
    };
    auto place = in(preferred);
    for (std::size_t strip = 0; !place && strip < strips_.size(); ++strip) {
        place = in(strip);
    }
    return place;
}

QRectF TimelineScene::boxOf(EventIndex event, std::size_t strip) const {
    const auto x = [&](Nanoseconds time) {
        return std::clamp(xOf(time), -10.0, size.width() + 10.0);
    };
    const double left = x(trace().events[event].start);
    return {left, topOf(strip) + 1.0, std::max(2.0, x(trace().events[event].end) - left),
            stripHeight() - 2.0};
}

void TimelineScene::paint(QPainter& painter, const QPalette& palette) const {
    const std::size_t first = scroll / stripHeight();
    std::size_t end = first;
    while (end < strips_.size() && topOf(end) < size.height()) {
        ++end;
    }
    // In a long recording, the time goes into waiting for memory. So a second thread works up from
    // the last lane.
    std::vector<std::pair<std::once_flag, LanePixels>> lanes(end - first);
    const auto pixelsAt = [&, narrowest = 4 * metrics_.averageCharWidth() +
                                          6](std::size_t strip) -> const LanePixels& {
        auto& lane = lanes[strip - first];
        std::call_once(lane.first,
                       [&] { lane.second = pixelsOf(*strips_[strip].lane, narrowest); });
        return lane.second;
    };
    const auto ahead = std::async(std::launch::async, [&] {
        for (std::size_t strip = end; strip-- > first;) {
            if (strips_[strip].lane) {
                pixelsAt(strip);
            }
        }
    });

    painter.setFont(font_);
    painter.fillRect(QRect({}, size), palette.base());
    painter.fillRect(0, 0, labelWidth(), size.height(), palette.alternateBase());
    paintRuler(painter, palette);
    const QRect body(0, rulerHeight(), size.width(), size.height());
    painter.setClipRect(body);
    for (std::size_t strip = first; strip < end; ++strip) {
        paintLabel(painter, palette, strip);
    }
    painter.setClipRect(body.adjusted(labelWidth(), 0, 0, 0));
    for (std::size_t strip = first; strip < end; ++strip) {
        if (memoryOn(strip)) {
            paintMemory(painter, strip);
        }
        if (strips_[strip].lane) {
            paintLane(painter, strip, pixelsAt(strip));
        }
    }
    ahead.wait();
    paintSelection(painter, palette);
    painter.setClipRect(labelWidth(), 0, size.width(), size.height());
    paintMeasure(painter, palette);
}

void TimelineScene::paintRuler(QPainter& painter, const QPalette& palette) const {
    painter.fillRect(0, 0, size.width(), rulerHeight(), palette.window());
    const double least = std::max(1.0, scale() * metrics_.horizontalAdvance("00000.00000 ms"));
    double step = std::pow(10, std::floor(std::log10(least)));
    step *= least <= step ? 1 : least <= 2 * step ? 2 : least <= 5 * step ? 5 : 10;
    for (int tick = 0; tick <= span / step; ++tick) {
        const double time = (std::ceil(start / step) + tick) * step;
        const int x = qRound(xOf(std::llround(time)));
        painter.fillRect(x, 4, 1, size.height(), colour::faded(palette.mid().color(), 0.7));
        painter.setPen(colour::muted());
        painter.drawText(QRect(x + 4, 0, size.width(), rulerHeight()), Qt::AlignVCenter,
                         tickLabel(time, step, start + span));
    }
}

void TimelineScene::paintLabel(QPainter& painter, const QPalette& palette,
                               std::size_t strip) const {
    const auto [index, lane] = strips_[strip];
    const TimelineRow& row = timeline().rows[index];
    // A row of several lanes keeps its label in view.
    const auto firstWhole = static_cast<std::size_t>((scroll + stripHeight() - 1) / stripHeight());
    if (lane && lane != row.lanes.data() && strip != firstWhole) {
        return;
    }
    if (lane && strip < firstWhole && row.lanes.size() > 1) {
        return;
    }
    const int top = topOf(strip), left = (row.level + 1) * indent + 4;
    painter.fillRect(0, top, size.width(), 1, colour::faded(palette.mid().color(), 0.45));
    QFont font = font_;
    font.setBold(!lane);
    painter.setFont(font);
    painter.setPen(palette.text().color());
    if (!lane) {
        painter.fillRect(0, top, size.width(), stripHeight(), palette.window());
        const QPointF centre(left - 8, top + stripHeight() / 2.0);
        const QPolygonF open{{{-4, -2}, {4, -2}, {0, 3}}}, shut{{{-2, -4}, {-2, 4}, {3, 0}}};
        QPainterPath triangle;
        triangle.addPolygon((folded_.contains(index) ? shut : open).translated(centre));
        painter.fillPath(triangle, colour::muted());
    }
    const QRect box(left, top, (lane ? labelWidth() : size.width()) - left - 2, stripHeight());
    painter.drawText(box, Qt::AlignVCenter | Qt::TextSingleLine,
                     painter.fontMetrics().elidedText(qs(row.label), Qt::ElideRight, box.width()));
    painter.setFont(font_);
}

const QStaticText& TimelineScene::labelFor(std::uint32_t series, int width) const {
    constexpr std::size_t mostKept = 1 << 14;
    if (labels_.size() > mostKept) {
        labels_.clear();
    }
    width = std::min(width - width % 8, 800);
    const auto [label, isNew] = labels_.try_emplace({series, width});
    if (isNew) {
        label->second.setTextFormat(Qt::PlainText);
        label->second.setText(metrics_.elidedText(
            qs(labelOf(trace().series[series])).left(200).simplified(), Qt::ElideRight, width));
    }
    return label->second;
}

/// A lane is one row of pixels, stretched: a rectangle for each event would take ten times as long.
TimelineScene::LanePixels TimelineScene::pixelsOf(const Lane& lane, int narrowestLabelled) const {
    const int end = plotWidth();
    LanePixels result{QImage(end, 1, QImage::Format_ARGB32_Premultiplied)};
    result.row.fill(0);
    auto* const pixels = reinterpret_cast<QRgb*>(result.row.bits());
    for (const auto& piece : lane.spans(start, scale(), end)) {
        const int x = std::clamp(qRound(piece.left), 0, end - 1),
                  width = std::clamp(qRound(piece.right) - x, 1, end - x);
        // Even an all but idle pixel has to be seen.
        const auto opacity = static_cast<QRgb>(qRound(255 * (0.55 + 0.45 * piece.busy)));
        std::fill_n(pixels + x, width > 4 ? width - 1 : width,
                    qPremultiply((colours_[piece.series] & RGB_MASK) | opacity << 24));
        if (width > narrowestLabelled) {
            result.labelled.emplace_back(piece).left = x;
        }
    }
    return result;
}

void TimelineScene::paintLane(QPainter& painter, std::size_t strip, const LanePixels& lane) const {
    const int left = labelWidth(), top = topOf(strip) + 2, height = stripHeight() - 3,
              end = plotWidth();
    const auto* const pixels = reinterpret_cast<const QRgb*>(lane.row.constBits());
    if (painter.paintEngine()->type() != QPaintEngine::SVG) {
        painter.drawImage(QRect(left, top, end, height), lane.row);
    }
    for (int x = 0, next = 0; painter.paintEngine()->type() == QPaintEngine::SVG && x < end;
         x = next) {
        while (next < end && pixels[next] == pixels[x]) {
            ++next;
        }
        if (pixels[x] != 0) {
            painter.fillRect(left + x, top, next - x, height,
                             QColor::fromRgba(qUnpremultiply(pixels[x])));
        }
    }
    painter.setPen(colour::ink);
    for (const auto& piece : lane.labelled) {
        painter.drawStaticText(left + qRound(piece.left) + 4,
                               top + (height - metrics_.height()) / 2,
                               labelFor(piece.series, qRound(piece.right - piece.left) - 6));
    }
}

void TimelineScene::paintMemory(QPainter& painter, std::size_t strip) const {
    const MemoryLevel& memory = *memoryOn(strip);
    const double pixelsPerByte = ratio(stripHeight() - 3, memory.peak());
    const int bottom = topOf(strip) + stripHeight() - 1;
    for (int x = labelWidth(), from = x, height = 0; x <= size.width(); ++x) {
        const auto next = static_cast<int>(
            std::ceil(pixelsPerByte *
                      memory.peakBetween(std::llround(timeAt(x)), std::llround(timeAt(x + 1)))));
        if (next == height && x < size.width()) {
            continue;
        }
        painter.fillRect(from, bottom - height, x - from, height,
                         colour::faded(colour::green, 0.55));
        std::tie(from, height) = std::pair(x, next);
    }
}

void TimelineScene::paintSelection(QPainter& painter, const QPalette& palette) const {
    const auto place = selected ? placeOf(*selected, selectedStrip) : std::nullopt;
    if (!place) {
        return;
    }
    painter.setRenderHint(QPainter::Antialiasing);
    const QColor ink = palette.text().color();
    const QRectF box = boxOf(*selected, place->strip);
    painter.fillRect(QRectF(box.left(), 0, box.width(), size.height()),
                     colour::faded(palette.link().color(), 0.12));
    painter.setPen(QPen(ink, 2));
    painter.drawRect(box.adjusted(-1, 0, 1, 0));
    painter.setPen(QPen(ink, 1.2));
    for (const auto other : linked) {
        const auto there = placeOf(other);
        if (!there) {
            continue;
        }
        QRectF call = boxOf(other, there->strip), work = box;
        painter.drawRect(call);
        if (isCall(trace().kindOf(trace().events[*selected]))) {
            std::swap(call, work);
        }
        const QLineF arrow(QPointF(std::min(call.center().x(), work.left()), call.bottom()),
                           work.topLeft());
        painter.drawLine(arrow);
        for (const double turn : {155, -155}) {
            painter.drawLine(QLineF::fromPolar(7, arrow.angle() + turn).translated(arrow.p2()));
        }
    }
    painter.setRenderHint(QPainter::Antialiasing, false);
}

void TimelineScene::paintMeasure(QPainter& painter, const QPalette& palette) const {
    if (!measured) {
        return;
    }
    const auto x = [&](Nanoseconds time) {
        return std::clamp<double>(xOf(time), labelWidth() - 1, size.width() + 1);
    };
    const double left = x(measured->start), right = x(measured->end);
    if (right < labelWidth() || left > size.width()) {
        return;
    }
    painter.fillRect(QRectF(left, 0, right - left, size.height()),
                     colour::faded(palette.link().color(), 0.15));
    for (const double edge : {left, right}) {
        painter.fillRect(QRectF(edge, 0, 1, size.height()), palette.link());
    }
    const QString text = qs(formatTime(measured->duration()));
    const double width = metrics_.horizontalAdvance(text) + 12;
    const QRectF tag((left + right - width) / 2, 2, width, rulerHeight() - 4);
    painter.fillRect(tag, palette.link());
    painter.setPen(palette.base().color());
    painter.drawText(tag, Qt::AlignCenter, text);
}

} // namespace wg::ui
