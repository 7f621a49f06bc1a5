#include "core/timeline/step_bounds.h"

#include "core/base/text.h"
#include "core/timeline/repetition.h"

#include <algorithm>
#include <deque>

namespace wg {
namespace {

/// The loop is looked for in about this many pieces of work, at the end of the run.
constexpr double piecesSearched = 1 << 18;

/// Gathers the starts of rounds in flat memory, by dropping every other one whenever it is full.
class RoundStarts {
public:
    void add(Nanoseconds start) {
        if (bounds_.times.size() == mostSteps && rounds_ % bounds_.roundsInAStep == 0) {
            for (std::size_t i = 0; i < mostSteps / 2; ++i) {
                bounds_.times[i] = bounds_.times[2 * i];
            }
            bounds_.times.resize(mostSteps / 2);
            bounds_.roundsInAStep *= 2;
        }
        if (rounds_++ % bounds_.roundsInAStep == 0) {
            bounds_.times.push_back(start);
        }
    }

    StepBounds endingAt(Nanoseconds end) && {
        // A last step that lacks some of its rounds is left out: its start ends the one before.
        if (rounds_ > 0 && rounds_ % bounds_.roundsInAStep == 0) {
            bounds_.times.push_back(std::max(end, bounds_.times.back()));
        }
        return std::move(bounds_);
    }

private:
    StepBounds bounds_;
    std::uint64_t rounds_ = 0;
};

/// The name without the number at its end.
std::string_view stemOfRange(std::string_view name) {
    return name.substr(0, name.find_last_not_of("0123456789 #_-:=/()[]") + 1);
}

/// The ranges of one name, on one thread.
struct StepRanges {
    std::vector<SeriesId> series;
    std::uint64_t count = 0;
    Nanoseconds total = 0;
    Interval span = noTime;
};

/// Those that take the most time, if they follow each other closely enough to be the whole loop.
StepRanges chooseStepRanges(const Activity& activity) {
    const Trace& trace = activity.trace;
    std::map<std::pair<std::uint32_t, std::string_view>, StepRanges> groups;
    for (SeriesId id = 0; id < trace.series.size(); ++id) {
        const Series& series = trace.series[id];
        if (series.kind == EventKind::Range && activity.isOnTheHost(series) &&
            namesAStep(series.name)) {
            StepRanges& group = groups[{series.track, stemOfRange(series.name)}];
            group.series.push_back(id);
            group.count += series.count;
            group.total += series.total;
            group.span.include(series.span);
        }
    }
    StepRanges best;
    for (const auto& [key, group] : groups) {
        const bool fillsItsSpan = 2 * group.total >= group.span.duration();
        if (group.count > 1 && fillsItsSpan && group.total > best.total) {
            best = group;
        }
    }
    return best;
}

/// The main stream's work as tokens. A graph's launch is one token, since the order of its nodes
/// may change from launch to launch.
class TokenReader {
public:
    explicit TokenReader(const Activity& activity) : activity_(activity) {
        const Trace& trace = activity.trace;
        std::map<std::uint32_t, std::uint64_t> launchesByTrack;
        std::map<std::string_view, Token> tokenOfName;
        for (const Series& series : trace.series) {
            const auto next = static_cast<Token>(involvesHost_.size());
            // A program that makes its graph anew in each round still repeats itself.
            const bool isPassingGraph = series.isWholeGraph() && series.count == 1;
            const auto [named, isNew] =
                tokenOfName.try_emplace(isPassingGraph ? std::string_view() : series.name, next);
            if (isNew) {
                involvesHost_.push_back(series.crossesToHost());
            }
            tokenOfSeries_.push_back(named->second);
            launchesGraph_.push_back(series.launchesGraph());
            if (series.kind == EventKind::Kernel && activity.isOnTheGpu(series)) {
                launchesByTrack[series.track] += series.count;
            }
            const bool isGraph = series.kind == EventKind::GraphLaunch || series.isWholeGraph();
            if (isGraph && activity.isOnTheGpu(series)) {
                hasGraphs_ = true;
                graphTime_ += series.total;
                graphSpan_.include(series.span);
            }
        }
        std::uint64_t most = 0;
        for (const auto& [track, launches] : launchesByTrack) {
            if (launches > most) {
                most = launches;
                mainTrack_ = track;
            }
        }
    }

    /// A graph runs on streams of the driver's choice, so with graphs no stream is the main one.
    EventSet events() const {
        return activity_.eventsWhere([this](const Series& series) {
            if (hasGraphs_) {
                return activity_.isOnTheGpu(series) &&
                       (series.isOwnWork() || series.kind == EventKind::GraphLaunch);
            }
            return series.isOwnWork() && series.track == mainTrack_;
        });
    }

    /// Where the loop is looked for. A graph is one token however much it does, so the launches
    /// that warm it up would outnumber those of a loop that holds nearly all the time.
    Interval spanOfLoop() const {
        Interval span = activity_.use.span;
        if (2 * graphTime_ > activity_.use.busy) {
            span.start = std::max(span.start, graphSpan_.start);
        }
        return span;
    }

    std::optional<Token> tokenOf(const Event& event) const {
        if (event.kind == EventKind::GraphLaunch) { // graphs are told apart by their size
            return static_cast<Token>(involvesHost_.size() + event.pieces());
        }
        const auto call = event.call();
        if (hasGraphs_ && call && launchesGraph_[call->series] &&
            !activity_.trace.seriesOf(event).isWholeGraph()) {
            return std::nullopt;
        }
        return tokenOfSeries_[event.series];
    }

    bool involvesHost(Token token) const {
        return token < involvesHost_.size() && involvesHost_[token];
    }

private:
    const Activity& activity_;
    std::vector<Token> tokenOfSeries_;
    std::vector<bool> launchesGraph_; ///< By series.
    std::vector<bool> involvesHost_;  ///< By token.
    std::uint32_t mainTrack_ = 0;
    bool hasGraphs_ = false;
    Nanoseconds graphTime_ = 0;
    Interval graphSpan_ = noTime;
};

std::optional<Repetition> findLoopOf(const TokenReader& reader, Interval span) {
    const EventSet events = reader.events();
    while (span.duration() > 1 && events.estimateStarts(span) > piecesSearched) {
        span.start += (span.duration() + 3) / 4;
    }
    std::vector<Token> tokens;
    for (const Event& event : events.inOrder(span)) {
        if (const auto token = reader.tokenOf(event)) {
            tokens.push_back(*token);
        }
    }
    return findRepetition(tokens, [&](Token token) { return reader.involvesHost(token); });
}

} // namespace

bool namesAStep(std::string_view range) {
    const std::string stem = lowerCase(stemOfRange(range));
    if (stem.starts_with("optimizer")) {
        return false;
    }
    return stem.ends_with("step") || stem.ends_with("iter") || stem.ends_with("iteration");
}

StepBounds boundsFromRanges(const Activity& activity) {
    const StepRanges ranges = chooseStepRanges(activity);
    if (ranges.series.empty()) {
        return {};
    }
    RoundStarts starts;
    Nanoseconds end = allTime.start;
    for (const Event& range : EventSet(activity.trace, ranges.series).inOrder()) {
        if (range.start >= end) {
            starts.add(range.start);
            end = range.end;
        }
    }
    StepBounds bounds = std::move(starts).endingAt(end);
    bounds.range = stemOfRange(activity.trace.series[ranges.series.front()].name);

    // Work belongs to the step in which it was asked for, so each bound waits for earlier work.
    const std::vector<Nanoseconds> onHost = bounds.times;
    for (const Event& work : activity.work().inOrder()) {
        const Nanoseconds asked = work.call() ? work.callTime.start : work.start;
        const auto next = std::ranges::upper_bound(onHost, asked);
        if (next != onHost.end()) {
            Nanoseconds& bound = bounds.times[next - onHost.begin()];
            bound = std::max(bound, work.end);
        }
    }
    for (std::size_t i = 1; i < bounds.times.size(); ++i) {
        bounds.times[i] = std::max(bounds.times[i], bounds.times[i - 1]);
    }
    return bounds;
}

StepBounds boundsFromLaunches(const Activity& activity) {
    const TokenReader reader(activity);
    const auto loop = findLoopOf(reader, reader.spanOfLoop());
    if (!loop) {
        return {};
    }
    MarkerSearch search(loop->marker);
    std::deque<Nanoseconds> recentStarts; // of as many pieces as the marker has
    RoundStarts starts;

    // A round counts once it is half as long as the usual one, since the marker may also occur by
    // chance before the loop or after it.
    Nanoseconds roundStart = 0, lastEnd = allTime.start;
    std::size_t roundLength = 0; // 0 before the first marker
    const std::size_t enough = std::max(loop->marker.size(), loop->length / 2);
    for (const Event& event : reader.events().inOrder()) {
        const auto token = reader.tokenOf(event);
        if (!token) {
            continue;
        }
        recentStarts.push_back(event.start);
        if (recentStarts.size() > loop->marker.size()) {
            recentStarts.pop_front();
        }
        if (search.isCompletedBy(*token)) {
            roundStart = recentStarts.front();
            roundLength = loop->marker.size();
        } else if (roundLength > 0) {
            ++roundLength;
        }
        if (roundLength == enough) {
            starts.add(roundStart);
        }
        if (roundLength >= enough && roundLength <= loop->length) {
            lastEnd = std::max(lastEnd, event.end);
        }
    }
    return std::move(starts).endingAt(lastEnd);
}

} // namespace wg
