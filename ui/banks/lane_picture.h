// Draws a LaneMap, for the bank map and for exported pictures.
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
    int columns() const { return isShared() ? bankCount : sectorsPerLine; }

    /// The area of the cells, without the labels around it.
    QRectF grid() const;
    QRectF boxOf(int row, int column, int width = 1) const;
    QString nameOfColumn(int column) const;
    QString nameOfRow(int row) const;
    std::string describeCell(const LaneCell& cell) const;

    void paintColumnTitles(QPainter& painter) const;
    void paintRows(QPainter& painter) const;
    void paintLegend(QPainter& painter) const;
    void paintCell(QPainter& painter, const LaneCell& cell) const;

    LanePattern pattern_;
    AccessKind kind_;
    LaneMap map_;
};

} // namespace wg::ui
