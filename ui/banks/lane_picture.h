#pragma once

#include "core/memory/lane_map.h"

#include <QWidget>

namespace wg::ui {

/// One access: a row for each wavefront across the 32 banks, or for each cache line across its 4
/// sectors.
class LanePicture : public QWidget {
public:
    void setMap(const LanePattern& pattern, AccessKind kind);
    const LaneMap& map() const { return map_; }
    const LanePattern& pattern() const { return pattern_; }
    AccessKind kind() const { return kind_; }

protected:
    void paintEvent(QPaintEvent* event) override;
    bool event(QEvent* event) override;

private:
    bool isShared() const { return kind_.space == Space::Shared; }
    int columns() const { return isShared() ? bankCount : cacheLineBytes / sectorBytes; }
    QRectF grid() const;
    QRectF boxOf(int row, int column, int width = 1) const;
    void paintFrame(QPainter& painter) const;
    void paintLegend(QPainter& painter) const;

    LanePattern pattern_;
    AccessKind kind_;
    LaneMap map_;
};

} // namespace wg::ui
