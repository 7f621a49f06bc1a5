// The view that lists the selected event's properties.
#pragma once

#include "ui/common/widgets.h"
#include "ui/document/document.h"

namespace wg::ui {

/// Everything known about the selected event.
class PropertiesView : public View {
public:
    explicit PropertiesView(Document& document);

private:
    void refresh();

    Document& document_;
    QBoxLayout* page_;
};

} // namespace wg::ui
