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
    const Step& usual = steps.usual();
    std::vector<std::size_t> places;
    Nanoseconds excess = 0;
    for (std::size_t place = 0; place < steps.all.size(); ++place) {
        if (steps.all[place].kind == Step::Slow) {
            places.push_back(place);
            excess += steps.all[place].duration - usual.duration;
        }
    }
    if (places.empty()) {
        return {};
    }
    const std::size_t worst =
        std::ranges::max(places, {}, [&](std::size_t place) { return steps.all[place].duration; });
    const Step& slowest = steps.all[worst];
    const SampledGaps samples(whole);
    std::map<std::string, double> extra = partsOfStep(whole, slowest, samples);
    for (const auto& [part, time] : partsOfStep(whole, usual, samples)) {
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
        return {finding}; // once is no habit
    }
    if (const Nanoseconds ofOthers = excess - (slowest.duration - usual.duration);
        ofOthers < shareOf(excess, Share::Tenth)) {
        finding.arithmetic += fmt::format(
            " {} slow too, by {} in all.",
            counted(places.size() - 1, "other step is", "other steps are"), formatTime(ofOthers));
        return {finding};
    }
    finding.title = fmt::format("{} steps are slow, by {} in all", formatCount(places.size()),
                                formatTime(excess));
    finding.explanation.insert(
        0, fmt::format("They are steps {}. Step {} takes {} instead of {}. ", listSteps(places),
                       worst, formatTime(slowest.duration), formatTime(usual.duration)));
    if (excess >= shareOf(whole.countedWithin(steps.afterWarmUp()), Share::Twentieth)) {
        finding.severity = Severity::Problem;
        finding.advice = "If those steps log, test or save something, do that less often, or on "
                         "another thread.";
        finding.savedTime = finding.savedLow = finding.savedHigh = static_cast<double>(excess);
        finding.estimate = "If they all took as long as the median step.";
    }
    return {finding};
}

} // namespace wg
