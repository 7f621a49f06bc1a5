// What the views of the selected launch share: saying why they have nothing to show.
#pragma once

#include "ui/common/widgets.h"
#include "ui/document/document.h"

namespace wg::ui {

/// A view of the selected launch.
class LaunchView : public View {
protected:
    /// It is invalidated whenever the launch, the theme or whyNoRuns() changes.
    explicit LaunchView(Document& document) : document_(document) {
        for (const auto change :
             {&Document::launchChanged, &Document::themeChanged, &Document::whyNoRunsChanged}) {
            connect(&document, change, this, &View::invalidate);
        }
    }

    /// Says so, and returns true, if there is no launch to show.
    bool explainNoLaunch() {
        if (document_.launch()) {
            return false;
        }
        if (!document_.open()) {
            showReason("No session is open",
                       "Profile a program or open a session, from the File menu.");
        } else if (document_.open()->session.trace.launchCount == 0) {
            showReason("No kernel was recorded",
                       qs(join(document_.open()->session.recording.notes, "\n")));
        } else {
            showReason("Reading the launch…", {});
        }
        return true;
    }

    /// Says that the launch lacks these passes, and offers to collect all that it lacks.
    void offerAnalysis(const QString& title, const QString& purpose,
                       std::span<const Measurement> measurements) {
        const auto launch = document_.launch();
        const QString why = launch->whyMissing(measurements);
        if (!document_.whyNoRuns().isEmpty() || launch->facts.series.isWholeGraph()) {
            return showReason(title, (why.isEmpty() ? purpose : why) + " " + document_.whyNoRuns(),
                              "Profile a Program…", [this] { Q_EMIT document_.programWanted(); });
        }
        showReason(title, why.isEmpty() ? purpose + " " + qs(launch->whatAnalysisDoes()) : why,
                   "Analyse This Kernel", [this, launch] {
                       Q_EMIT document_.analysisWanted(launch->facts.id, launch->missing());
                   });
    }

    Document& document_;
};

} // namespace wg::ui
