// Paints a flame graph with its root on top, and lets the user move about in it.
#pragma once

#include "core/timeline/flame.h"

#include <QWidget>

#include <functional>
#include <memory>

namespace wg::ui {

/// As tall as its rows, for a page that scrolls. A click or an arrow key chooses a frame, a double
/// click or Enter gives it the whole width, and Escape goes back out.
class FlameGraph : public QWidget {
public:
    FlameGraph();

    /// `host` must stay for as long as the flame does.
    void setFlame(std::shared_ptr<const Flame> flame, const HostCatalogue* host);

    std::function<void(const HostFrame&)> onFrameChosen;

    std::uint32_t current() const { return current_; }
    /// Empty if it is not in view.
    QRect boxOf(std::uint32_t node) const;
    const Flame& flame() const { return *flame_; }

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    struct Box {
        std::uint32_t node = 0;
        QRect area;
    };

    int rowHeight() const;
    void layOut();
    /// Returns the row below the last that it has filled.
    int placeTree(std::uint32_t top, int row, double width);
    std::optional<std::uint32_t> nodeAt(QPoint point) const;
    QColor fillOf(const FlameNode& node) const;
    QString describe(std::uint32_t node) const;
    void choose(std::uint32_t node);
    void zoomTo(std::uint32_t node);
    /// The next box on its row, or of a thread, the next thread's.
    std::optional<std::uint32_t> neighbourOfCurrent(int direction) const;

    std::shared_ptr<const Flame> flame_ = std::make_shared<Flame>(1);
    const HostCatalogue* host_ = nullptr;
    std::uint32_t zoomed_ = 0, current_ = 0;
    std::vector<Box> boxes_;
};

} // namespace wg::ui
