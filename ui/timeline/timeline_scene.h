// Where everything on the timeline is, and how it is painted. It handles no input.
#pragma once

#include "ui/document/document.h"

#include <QPainter>
#include <QPalette>
#include <QStaticText>

namespace wg::ui {

class TimelineScene {
public:
    TimelineScene(SessionPointer open, const QFont& font);

    const Trace& trace() const { return open_->session.trace; }
    const Timeline& timeline() const { return open_->timeline; }

    /// One line on screen: a heading, or one lane of a row.
    struct Strip {
        std::size_t row;
        const Lane* lane;
    };
    const std::vector<Strip>& strips() const { return strips_; }
    void toggleHeading(std::size_t row);

    int stripHeight() const { return metrics_.height() + 4; }
    int rulerHeight() const { return metrics_.height() + 8; }
    int labelWidth() const { return std::min(widestLabel_, size.width() / 3); }
    int plotWidth() const { return std::max(1, size.width() - labelWidth()); }
    double scale() const { return span / plotWidth(); } ///< Nanoseconds a pixel.
    double timeAt(double x) const { return start + (x - labelWidth()) * scale(); }
    double xOf(Nanoseconds time) const {
        return labelWidth() + (static_cast<double>(time) - start) / scale();
    }
    int topOf(std::size_t strip) const {
        return rulerHeight() + static_cast<int>(strip) * stripHeight() - scroll;
    }
    std::optional<std::size_t> stripAt(int y) const;
    std::optional<EventIndex> eventAt(QPoint point) const;

    /// Null but on a row of allocations.
    const MemoryLevel* memoryOn(std::size_t strip) const {
        const auto& memory = timeline().rows[strips_[strip].row].memory;
        return memory ? &*memory : nullptr;
    }

    struct Place {
        std::size_t strip, position; ///< The position is in the lane's events.
    };
    /// A kernel or a copy is on two rows; `preferred` wins if it is one of them.
    std::optional<Place> placeOf(EventIndex event, std::size_t preferred = SIZE_MAX) const;

    void paint(QPainter& painter, const QPalette& palette) const;

    QSize size;
    double start = 0, span = 1; ///< The time in view.
    int scroll = 0;
    std::optional<EventIndex> selected;
    std::size_t selectedStrip = SIZE_MAX;
    std::vector<EventIndex>
        linked; ///< The call that started the selection, or the work that it started.
    std::optional<Interval> measured;

private:
    void layOut();
    QRectF boxOf(EventIndex event, std::size_t strip) const;
    void paintRuler(QPainter& painter, const QPalette& palette) const;
    void paintLabel(QPainter& painter, const QPalette& palette, std::size_t strip) const;
    struct LanePixels {
        QImage row;
        std::vector<Lane::Span> labelled;
    };
    LanePixels pixelsOf(const Lane& lane, int narrowestLabelled) const;
    void paintLane(QPainter& painter, std::size_t strip, const LanePixels& lane) const;
    void paintMemory(QPainter& painter, std::size_t strip) const;
    const QStaticText& labelFor(std::uint32_t series, int width) const;
    void paintSelection(QPainter& painter, const QPalette& palette) const;
    void paintMeasure(QPainter& painter, const QPalette& palette) const;

    SessionPointer open_;
    QFont font_;
    QFontMetrics metrics_;
    std::vector<QRgb> colours_;                                           ///< For each series.
    mutable std::map<std::pair<std::uint32_t, int>, QStaticText> labels_; ///< By series and width.
    std::set<std::size_t> folded_;
    std::vector<Strip> strips_;
    int widestLabel_ = 0;
};

} // namespace wg::ui
