// The usual step, cut into its parts, and what differs in the slow ones.
#include "core/analysis/program/host_places.h"
#include "core/analysis/program/host_time.h"
#include "core/analysis/program/thresholds.h"
#include "core/analysis/rules.h"

#include <ranges>

namespace wg {
namespace {

constexpr std::size_t partsOfAStepShown = 8;

/// They add up to its duration.
std::map<std::string, double> partsOfStep(const Activity& whole, const Step& step,
                                          const SampledGaps& samples) {
    const Usage& usage = step.usage;
    std::map<std::string, double> parts{{"Kernels", usage.computing - usage.communicating},
                                        {"Only communication", usage.communicating},
                                        {"Only copies", usage.busy - usage.computing}};
    for (const auto& [cause, time] : idleTimeByCause(whole.narrowedTo(step.time), samples)) {
        parts["Idle, in " + cause] = time;
    }
    return parts;
}

std::string describeSteps(const Steps& steps) {
    std::string text = "The program's launches repeat themselves.";
    if (!steps.range.empty()) {
        text = fmt::format("The program marks its steps with the range \"{}\".", steps.range);
    }
    if (steps.roundsInAStep > 1) {
        text += fmt::format(" The loop is so long that each step here is {} of its rounds.",
                            formatCount(steps.roundsInAStep));
    }
    return text + " The findings about the program are about its steady steps.";
}

/// The piece of work whose time grew most from the usual step to the other, as a sentence.
std::string describeExtraWork(const Activity& whole, const Step& usual, const Step& slow) {
    constexpr double shareWorthNaming = 0.1;
    std::map<std::string, Nanoseconds> extra;
    for (const auto& [step, sign] : {std::pair{&slow, 1}, {&usual, -1}}) {
        for (const auto& [series, totals] : whole.work().totalsWithin(step->time)) {
            extra[labelOf(whole.trace.series[series])] += sign * totals.total;
        }
    }
    const auto most = std::ranges::max_element(extra, {}, [](const auto& of) { return of.second; });
    if (most == extra.end() || most->second < shareWorthNaming * (slow.duration - usual.duration)) {
        return "";
    }
    return fmt::format(" Of its work, {} takes {} more.", most->first, formatTime(most->second));
}

/// Each line with the idle time and the work that it has more of in the slow step.
HostPlaces placesOfExtraTime(const Activity& whole, const Step& usual, const Step& slow,
                             const SampledGaps& samples) {
    HostPlaces places(whole.trace);
    if (!hostTraceOf(whole.trace).hasOrigins()) {
        return places;
    }
    for (const auto& [step, sign] : {std::pair{&slow, 1.0}, {&usual, -1.0}}) {
        const Activity part = whole.narrowedTo(step->time);
        for (const Event& piece : part.work().inOrder()) {
            places.add(piece, sign * static_cast<double>(piece.duration()));
        }
        GapCauses causes(part, samples);
        const IntervalSource next = gapsOf(part, longGap);
        while (const auto gap = next()) {
            for (const ExplainedGap& each : causes.of(*gap)) {
                places.addLine(each.line,
                               sign * static_cast<double>(part.countedWithin(each.time)));
            }
        }
    }
    return places;
}

std::string listSteps(const std::vector<std::size_t>& places) {
    constexpr std::size_t mostListed = 6;
    std::vector<std::string> numbers;
    for (const std::size_t place : places | std::views::take(mostListed)) {
        numbers.push_back(std::to_string(place));
    }
    return join(numbers, ", ") + (places.size() > mostListed ? " and more" : "");
}

/// Whether the samples show the same causes of idle time as usual, each grown in proportion.
bool isEvenlySlower(const Activity& whole, const Step& usual, const Step& slow,
                    const std::map<std::string, double>& usualParts,
                    const std::map<std::string, double>& extra) {
    if (hostTraceOf(whole.trace).threads.empty() || slow.usage.launches != usual.usage.launches) {
        return false;
    }
    const auto excess = static_cast<double>(slow.duration - usual.duration);
    const double growth = ratio(excess, usual.duration - usual.usage.busy);
    double inProportion = 0;
    int causes = 0;
    for (const auto& [part, time] : usualParts) {
        const double grown = std::min(extra.at(part), growth * time);
        if (part.starts_with("Idle") && grown > 0) {
            inProportion += grown;
            causes += grown > shareOf(excess, Share::Tenth) ? 1 : 0;
        }
    }
    constexpr double mostOfIt = 0.75;
    return causes > 1 && inProportion > mostOfIt * excess;
}

/// By the slowest of them.
Finding describeSlowSteps(const Activity& whole, const Steps& steps,
                          const std::vector<std::size_t>& places, const SampledGaps& samples) {
    const Step& usual = steps.usual();
    Nanoseconds excess = 0;
    for (const std::size_t place : places) {
        excess += steps.all[place].duration - usual.duration;
    }
    const std::size_t worst =
        std::ranges::max(places, {}, [&](std::size_t place) { return steps.all[place].duration; });
    const Step& slowest = steps.all[worst];
    const std::map<std::string, double> usualParts = partsOfStep(whole, usual, samples);
    std::map<std::string, double> extra = partsOfStep(whole, slowest, samples);
    for (const auto& [part, time] : usualParts) {
        extra[part] -= time;
    }
    const Chart chart =
        chartOfLargest(fmt::format("What step {} has more of than the median", worst), Chart::Time,
                       extra, partsOfAStepShown);
    Finding finding{
        .title = fmt::format("Step {} takes {} instead of {}", worst, formatTime(slowest.duration),
                             formatTime(usual.duration)),
        .explanation = fmt::format("The largest difference is {} more of \"{}\".{}",
                                   formatTime(chart.points.front().y), chart.points.front().label,
                                   describeExtraWork(whole, usual, slowest)),
        .arithmetic = fmt::format("It has {}, and the median step {}.",
                                  counted(slowest.usage.launches, "launch", "launches"),
                                  formatCount(usual.usage.launches)),
        .interval = slowest.time,
        .charts = {chart},
        .values = {{"slow_steps", places.size()}, {"slowest_step", worst}, {"excess_ns", excess}}};
    placesOfExtraTime(whole, usual, slowest, samples).attachTo(finding, "extra time");
    if (places.size() == 1) {
        return finding; // once is no habit
    }
    if (const Nanoseconds ofOthers = excess - (slowest.duration - usual.duration);
        ofOthers < shareOf(excess, Share::Tenth)) {
        finding.arithmetic += fmt::format(
            " {} slow too, by {} in all.",
            counted(places.size() - 1, "other step is", "other steps are"), formatTime(ofOthers));
        return finding;
    }
    finding.title = fmt::format("{} steps are slow, by {} in all", formatCount(places.size()),
                                formatTime(excess));
    finding.explanation.insert(
        0, fmt::format("They are steps {}. Step {} takes {} instead of {}. ", listSteps(places),
                       worst, formatTime(slowest.duration), formatTime(usual.duration)));
    if (isEvenlySlower(whole, usual, slowest, usualParts, extra)) {
        finding.explanation += " It does what the median step does, only more slowly. The data "
                               "does not say why: the host may have been busy with other work.";
        finding.hostCode = finding.hostCause = std::nullopt;
    } else if (excess >= shareOf(whole.countedWithin(steps.afterWarmUp()), Share::Twentieth)) {
        finding.severity = Severity::Problem;
        finding.advice = "If those steps log, test or save something, do that less often, or on "
                         "another thread.";
        finding.savedTime = finding.savedLow = finding.savedHigh = static_cast<double>(excess);
        finding.estimate = "If they all took as long as the median step.";
    }
    return finding;
}

} // namespace

Findings findUsualStep(const Activity& whole, const Steps& steps) {
    const Step& usual = steps.usual();
    const std::map<std::string, double> parts = partsOfStep(whole, usual, SampledGaps(whole));
    Chart chart = chartOfLargest(fmt::format("Step {}, the median", steps.median), Chart::Time,
                                 parts, partsOfAStepShown);
    std::vector<std::string> terms;
    for (ChartPoint& point : chart.points) {
        terms.push_back(fmt::format("{}: {}.", point.label, formatTime(point.y)));
        point.marked = false;
        if (point.label.starts_with("Idle")) {
            point.meaning = ChartPoint::Waste;
        } else if (point.label.starts_with("Only")) {
            point.meaning = ChartPoint::Transfer;
        }
    }
    return {{.title = fmt::format("A steady step takes {}, with {}", formatTime(usual.duration),
                                  counted(usual.usage.launches, "launch", "launches")),
             .explanation = describeSteps(steps),
             .arithmetic = join(terms, " "),
             .interval = usual.time,
             .charts = {chart},
             .values = {{"step_ns", usual.duration},
                        {"steps", steps.all.size()},
                        {"steady_steps", steps.count(Step::Steady)},
                        {"kernel_ns", usual.usage.computing - usual.usage.communicating},
                        {"communication_ns", usual.usage.communicating},
                        {"copy_ns", usual.usage.busy - usual.usage.computing},
                        {"idle_ns", usual.duration - usual.usage.busy}}}};
}

Findings findSlowSteps(const Activity& whole, const Steps& steps) {
    std::vector<std::size_t> places;
    for (std::size_t place = 0; place < steps.all.size(); ++place) {
        if (steps.all[place].kind == Step::Slow) {
            places.push_back(place);
        }
    }
    if (places.empty()) {
        return {};
    }
    const auto excessOf = [&](std::size_t place) {
        return steps.all[place].duration - steps.usual().duration;
    };
    const std::size_t worst = std::ranges::max(places, {}, excessOf);
    std::vector<std::size_t> others = places;
    std::erase(others, worst);
    Nanoseconds ofOthers = 0;
    for (const std::size_t place : others) {
        ofOthers += excessOf(place);
    }
    // A step that is far slower than all others has a cause of its own, which must not stand for
    // theirs.
    constexpr int farSlower = 5;
    const bool standsApart =
        others.size() > 1 && ofOthers >= shareOf(ofOthers + excessOf(worst), Share::Tenth) &&
        excessOf(worst) > farSlower * excessOf(std::ranges::max(others, {}, excessOf));
    const SampledGaps samples(whole);
    if (!standsApart) {
        return {describeSlowSteps(whole, steps, places, samples)};
    }
    return {describeSlowSteps(whole, steps, {worst}, samples),
            describeSlowSteps(whole, steps, others, samples)};
}

} // namespace wg
