#include "ui/document/document.h"

#include "core/timeline/derived_events.h"
#include "ui/common/widgets.h"

namespace wg::ui {
namespace {

/// The launch with the problem on a line that costs it the largest share of its time, else the
/// costliest.
LaunchId firstLaunchToShow(const OpenSession& open) {
    const auto& analysis = open.analysis;
    LaunchId best = analysis.kernels.empty() ? 0 : analysis.kernels.front().representative;
    double largestShare = 0;
    for (const auto& finding : analysis.ranked) {
        if (!finding.code) {
            continue;
        }
        const double share = ratio(finding.savedTime / static_cast<double>(finding.launches),
                                   open.session.trace.launch(finding.launch).duration());
        if (share > largestShare) {
            std::tie(best, largestShare) = std::pair(finding.launch, share);
        }
    }
    return best;
}

std::optional<std::size_t> firstRowToShow(const OpenLaunch& launch) {
    for (const auto& finding : launch.findings) {
        if (finding.code) {
            return finding.code->row;
        }
    }
    return launch.facts.profile.rows.empty() ? std::nullopt : std::optional<std::size_t>(0);
}

} // namespace

OpenSession::OpenSession(Session loaded) : session(std::move(loaded)) {
    constexpr std::size_t longRecording = 200'000;
    addDerivedEvents(session.trace);
    timeline = buildTimeline(session.trace);
    analysis =
        analyzeSession(session, session.trace.events.size() < longRecording ? WithTimeline::Yes
                                                                            : WithTimeline::No);
}

OpenLaunch::OpenLaunch(SessionPointer from, LaunchId id)
    : owner(std::move(from)), facts(owner->session, id),
      findings(owner->analysis.launches.contains(id) ? owner->analysis.launches.at(id)
                                                     : analyzeLaunch(owner->session, id)) {}

std::set<Measurement> OpenLaunch::missing(std::span<const Measurement> measurements) const {
    std::set<Measurement> lacking;
    for (const Measurement measurement : measurements) {
        if (!facts.profile.has(measurement)) {
            lacking.insert(measurement);
        }
    }
    return lacking;
}

QString OpenLaunch::whyMissing(std::span<const Measurement> measurements) const {
    for (const Measurement measurement : missing(measurements)) {
        if (const auto outcome = facts.profile.outcomes.find(measurement);
            outcome != facts.profile.outcomes.end()) {
            return qs(fmt::format("The {} pass gave this launch no figures. {}",
                                  nameOf(measurement), outcome->second.note));
        }
    }
    return {};
}

void Document::setSession(SessionPointer session, LaunchId launch) {
    preparing_.cancel();
    // Views still point into the old session until they have heard of the new one.
    const auto previous = std::exchange(open_, std::move(session));
    event_.reset();
    launch_.reset();
    row_.reset();
    summing_.cancel();
    excerpt_.reset();
    analysing_.cancel();
    analysis_ = {open_, open_ ? &open_->analysis : nullptr};
    if (analysis_ && !analysis_->coversTimeline) {
        analysing_.run(
            [open = open_] {
                return std::make_shared<const Analysis>(analyzeSession(open->session));
            },
            [this](std::shared_ptr<const Analysis> whole) {
                analysis_ = std::move(whole);
                Q_EMIT analysisFinished();
            });
    }
    Q_EMIT sessionChanged();
    Q_EMIT launchChanged();
    if (open_ && !open_->session.trace.hasLaunch(launch)) {
        launch = firstLaunchToShow(*open_);
    }
    if (open_ && launch != 0) {
        select(launch - 1, {});
    }
    Q_EMIT eventChanged();
}

void Document::selectRange(std::optional<Interval> range) {
    summing_.cancel();
    if (!range && std::exchange(excerpt_, std::nullopt)) {
        Q_EMIT excerptChanged();
    }
    if (!range) {
        return;
    }
    summing_.run(
        [open = open_, range] {
            return Excerpt{*range, {.trace = summarizeInterval(open->session.trace, *range)}};
        },
        [this](Excerpt excerpt) {
            excerpt_ = std::move(excerpt);
            Q_EMIT excerptChanged();
        });
}

void Document::selectEvent(EventIndex event) {
    select(event, {});
    Q_EMIT eventChanged();
    if (event < open_->session.trace.launchCount) {
        Q_EMIT launchPicked();
    }
}

void Document::showLaunch(LaunchId launch, std::optional<std::size_t> row) {
    select(launch - 1, row);
    Q_EMIT eventChanged();
}

void Document::select(EventIndex event, std::optional<std::size_t> row) {
    event_ = event;
    if (event >= open_->session.trace.launchCount) {
        return;
    }
    if (launch_ && launch_->facts.id == event + 1) {
        preparing_.cancel();
        if (row) {
            selectRow(*row);
        }
        return;
    }
    preparing_.run(
        [open = open_, event] { return std::make_shared<const OpenLaunch>(open, event + 1); },
        [this, row](LaunchPointer launch) {
            launch_.swap(launch);
            row_ = row ? row : firstRowToShow(*launch_);
            Q_EMIT launchChanged();
            Q_EMIT rowChanged();
        });
}

void Document::selectRow(std::size_t row) {
    row_ = row;
    Q_EMIT rowChanged();
}

} // namespace wg::ui
