// The timeline as a view of the window.
#pragma once

#include "ui/common/widgets.h"
#include "ui/timeline/timeline_canvas.h"

class QLineEdit;

namespace wg::ui {

/// The timeline, with its search field and zoom buttons.
class TimelineView : public View {
public:
    explicit TimelineView(Document& document);

    /// Null while no session is open.
    const TimelineScene* scene() const {
        return dynamic_cast<TimelineCanvas*>(focusProxy())->scene();
    }

private:
    void find(bool forwards);
    void describeExcerpt();

    Document& document_;
    QLineEdit* search_;
    QLabel* status_ = makeMutedLabel();
    Background searching_;
};

} // namespace wg::ui
