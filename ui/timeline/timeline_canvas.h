// The timeline's widget: its mouse and keyboard, and fetching the tiles that its view needs.
#pragma once

#include "ui/timeline/timeline_scene.h"

#include <QAbstractScrollArea>

namespace wg::ui {

class TimelineCanvas : public QAbstractScrollArea {
public:
    explicit TimelineCanvas(Document& document);

    /// Null while no session is open.
    const TimelineScene* scene() const { return scene_.get(); }

    void showInterval(Interval interval, double margin = 0.02);
    void zoomBy(double factor);
    void zoomToSelection();
    /// Whether some of the view is still drawn from another zoom level, or not at all.
    bool isFetching() const { return fetching_.isBusy(); }

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void scrollContentsBy(int dx, int dy) override;
    bool viewportEvent(QEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    enum class Step { Earlier, Later, Up, Down };

    void load();
    void fetchMissingTiles();
    void followSelection();
    void scrollTo(std::size_t strip);
    void setView(double start, double span);
    void zoomAt(double time, double factor);
    void click(QPoint point);
    void step(Step direction);
    void stepAlong(std::size_t strip, Step direction);
    void stepAcross(std::size_t strip, Step direction, Nanoseconds time);
    void measure(std::optional<Interval> range);
    void measureTo(Interval interval);
    QString tipAt(QPoint point);
    /// Nothing too if the session turns out to be damaged there.
    std::optional<Event> eventAt(QPoint point);

    struct Drag {
        QPoint from;
        double start;
        int scroll;
        bool measures, moved = false;
    };

    Document& document_;
    std::unique_ptr<TimelineScene> scene_;
    std::optional<Drag> drag_;
    std::vector<TileKey> tilesOnTheirWay_;
    Background fetching_, linking_;
};

} // namespace wg::ui
