// Where everything on the timeline is: its lines, the time in view, and the tiles that show it. It
// handles no input (timeline_canvas.h) and does no painting (timeline_painter.h).
#pragma once

#include "core/timeline/tile_cache.h"
#include "ui/document/document.h"

#include <QFontMetrics>
#include <QRectF>
#include <QRgb>
#include <QStaticText>

namespace wg::ui {

class TimelineScene {
public:
    /// For each level of a row's label.
    static constexpr int indent = 12;

    TimelineScene(SessionPointer open, const QFont& font);

    const SessionPointer& open() const { return open_; }
    const Trace& trace() const { return open_->session.trace; }
    const Timeline& timeline() const { return open_->timeline; }

    /// One line on screen: a heading, or one lane of a row.
    struct Strip {
        std::size_t row = 0; ///< In the timeline.
        std::uint32_t lane = 0;
    };
    const std::vector<Strip>& strips() const { return strips_; }
    const TimelineRow& rowOf(std::size_t strip) const {
        return timeline().rows[strips_[strip].row];
    }
    /// The strips from `first` up to `end` can be seen.
    struct StripRange {
        std::size_t first = 0, end = 0;
    };
    StripRange stripsInView() const;
    void toggleHeading(std::size_t row);
    bool isFolded(std::size_t row) const { return folded_.contains(row); }

    const QFont& font() const { return font_; }
    const QFontMetrics& metrics() const { return metrics_; }
    int stripHeight() const { return metrics_.height() + 4; }
    int rulerHeight() const { return metrics_.height() + 8; }
    int labelWidth() const { return std::min(widestLabel_, size.width() / 3); }
    int plotWidth() const { return std::max(1, size.width() - labelWidth()); }
    double scale() const { return span / plotWidth(); } ///< Nanoseconds a pixel.
    Viewport viewport() const { return {start, scale(), plotWidth()}; }
    double timeAt(double x) const { return start + (x - labelWidth()) * scale(); }
    double xOf(Nanoseconds time) const { return labelWidth() + viewport().pixelOf(time); }
    int topOf(std::size_t strip) const {
        return rulerHeight() + static_cast<int>(strip) * stripHeight() - scroll;
    }
    std::optional<std::size_t> stripAt(int y) const;
    /// A kernel or a copy is on two strips, and `preferred` wins if it is one of them. Nothing if
    /// all of its strips are folded away.
    std::optional<std::size_t> stripOf(const Event& event, std::size_t preferred = SIZE_MAX) const;
    QRectF boxOf(const Event& event, std::size_t strip) const;

    // These read a few chunks of the session, and throw an Error if those are damaged.
    /// Nothing on a strip that shows no events.
    std::optional<EventSet> eventsOn(std::size_t strip) const;
    std::optional<Event> eventAt(QPoint point) const;

    /// The tiles that the view needs and does not have. Until they are added, others stand in.
    std::vector<TileKey> missingTiles();
    void addTiles(const std::vector<TilePointer>& tiles);
    /// For a picture that is painted only once.
    void waitForTiles();
    /// What there is to draw a row with, across the view.
    std::vector<TilePart> tilesOf(const EventRow& row);
    /// The extremes of the strip's counter in the pixel at `x`.
    std::optional<Extremes> counterAt(std::size_t strip, int x);

    QRgb colourOf(SeriesId series) const { return colours_[series]; }
    /// The series' name, cut to that width. Laying out text costs more than all other painting, so
    /// it is kept.
    const QStaticText& labelFor(SeriesId series, int width);

    QSize size;
    double start = 0, span = 1; ///< The time in view.
    int scroll = 0;
    std::optional<Event> selected;
    std::size_t selectedStrip = SIZE_MAX;
    /// The call that started the selection, or the work that it started.
    std::vector<Event> linked;
    std::optional<Interval> measured;

private:
    void layOut();

    SessionPointer open_;
    QFont font_;
    QFontMetrics metrics_;
    std::vector<QRgb> colours_;                              ///< By series.
    std::map<std::pair<SeriesId, int>, QStaticText> labels_; ///< By series and width.
    std::set<std::size_t> folded_;
    std::vector<Strip> strips_;
    std::map<RowId, std::size_t>
        firstStripOfRow_; ///< Of the trace's rows that are not folded away.
    int widestLabel_ = 0;
    TileCache tiles_;
};

/// Reads them side by side, on whichever thread calls.
std::vector<TilePointer> readTiles(const OpenSession& open, const std::vector<TileKey>& keys,
                                   const std::stop_token& stop = {});

} // namespace wg::ui
