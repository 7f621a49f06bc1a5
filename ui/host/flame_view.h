// The flame graph of the host's threads, with its choices.
#pragma once

#include "ui/common/widgets.h"
#include "ui/document/document.h"
#include "ui/host/flame_graph.h"

class QCheckBox;

namespace wg::ui {

/// The time that the views of the host are about: the measured range, or else the steady steps if
/// there are any, or else the whole run.
struct HostScope {
    Interval time = allTime;
    std::string words; ///< "the steady steps"

    static HostScope of(const Document& document);
};

class FlameView : public View {
public:
    explicit FlameView(Document& document);

    /// From now on it shows this, and no longer follows the document.
    void showTime(Interval time);
    FlameGraph& graph() const { return *graph_; }

protected:
    void rebuild() override;

private:
    void showFlame(std::shared_ptr<const Flame> flame, const HostScope& scope);

    Document& document_;
    std::optional<Interval> givenTime_;
    std::optional<FlameScope> shown_;
    SessionPointer owner_; ///< Of what the graph points to.
    Background building_;

    QCheckBox *onlyIdle_, *allFrames_;
    QLabel* note_ = makeElidedLabel();
    FlameGraph* graph_ = new FlameGraph;
};

} // namespace wg::ui
