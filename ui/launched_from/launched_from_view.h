// The tab of the Kernel page that says where on the host the launch came from.
#pragma once

#include "core/timeline/work_origin.h"
#include "ui/document/launch_view.h"

namespace wg::ui {

class HostSourceView;

class LaunchedFromView : public LaunchView {
public:
    explicit LaunchedFromView(Document& document);

protected:
    void rebuild() override;

private:
    void showOrigin(const Event& launch, const WorkOrigin& origin);

    QBoxLayout* page_;
    HostSourceView* source_;
    Background reading_;
};

} // namespace wg::ui
