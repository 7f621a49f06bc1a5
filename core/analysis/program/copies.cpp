#include "core/analysis/program/copies.h"

#include "core/analysis/program/host_time.h"

#include <set>

namespace wg {

EventSet hostCopies(const Activity& activity) {
    return activity.work(&Series::crossesToHost);
}

CopyTally tallyHostCopies(const Activity& activity, const CopyFilter& wanted) {
    CopyTally tally;
    Union covered;
    for (const Event& copy : hostCopies(activity).inOrder()) {
        if (wanted && !wanted(copy, activity.trace.seriesOf(copy))) {
            continue;
        }
        if (tally.count == 0) {
            tally.longest = copy.time();
            tally.firstToLast.start = copy.start;
        }
        ++tally.count;
        tally.bytes += static_cast<double>(copy.bytes());
        if (activity.trace.seriesOf(copy).name == "DtoH") {
            tally.downloadedBytes += static_cast<double>(copy.bytes());
        }
        tally.time += copy.duration();
        tally.covered += covered.add(copy.time()).duration();
        if (const auto call = copy.call()) {
            tally.callTime += static_cast<double>(call->time.duration());
        }
        tally.longest = std::ranges::max(tally.longest, copy.time(), {}, &Interval::duration);
        tally.firstToLast.end = copy.end;
    }
    return tally;
}

HostPlaces placesOfCopies(const Activity& activity, const CopyFilter& wanted) {
    HostPlaces places(activity.trace);
    if (!hostTraceOf(activity.trace).hasOrigins()) {
        return places;
    }
    for (const Event& copy : hostCopies(activity).inOrder(paperSpanOf(activity))) {
        if (!wanted || wanted(copy, activity.trace.seriesOf(copy))) {
            places.add(copy, static_cast<double>(copy.duration()));
        }
    }
    return places;
}

Findings judgeEachCopySite(const Activity& activity, const CopyFilter& wanted,
                           const std::function<Findings(const CopyFilter&)>& judge) {
    constexpr std::size_t mostSites = 4; // each costs a pass through the copies
    const HostTrace& host = hostTraceOf(activity.trace);
    const auto lineOf = [&](const Event& copy) {
        return host.lineOf(host.originOf(activity.trace, copy));
    };
    std::set<HostFrameId> judged;
    Findings all;
    for (const auto& [line, share] : placesOfCopies(activity, wanted).ranked()) {
        if (line == 0 || judged.size() == mostSites) {
            break;
        }
        judged.insert(line);
        for (Finding& finding : judge([&, site = line](const Event& copy, const Series& series) {
                 return wanted(copy, series) && lineOf(copy) == site;
             })) {
            finding.hostCode = linkToHostLine(host, line);
            finding.subject = lastingNameOf(host, line);
            all.push_back(std::move(finding));
        }
    }
    std::ranges::move(judge([&](const Event& copy, const Series& series) {
                          return wanted(copy, series) &&
                                 (judged.empty() || !judged.contains(lineOf(copy)));
                      }),
                      std::back_inserter(all));
    return all;
}

Interval spanOfKernels(const Activity& activity) {
    Interval span = noTime;
    for (const Series* series : activity.kernelSeries()) {
        span.include(series->span);
    }
    return span;
}

PinnedRate PinnedRate::of(const Activity& activity) {
    const CopyTally pinned = tallyHostCopies(activity, [](const Event& copy, const Series& series) {
        return copy.bytes() >= largeCopyBytes && !series.hasFlag(event_flags::pageable);
    });
    if (pinned.rate() > 0) {
        return {.bytesPerSecond = pinned.rate(), .isMeasured = true};
    }
    // About four fifths of 16 lanes of PCIe 5, 4 and 3, which came with Hopper, Ampere and before.
    constexpr double pcie5 = 50e9, pcie4 = 25e9, pcie3 = 12e9;
    const auto major = activity.device ? activity.device->properties.major : 0;
    if (major >= 9) {
        return {pcie5};
    }
    return {major == 8 ? pcie4 : pcie3};
}

double PinnedRate::shareOf(const Event& copy) const {
    return ratio(static_cast<double>(copy.bytes()) * 1e9 / bytesPerSecond, copy.duration());
}

std::string PinnedRate::describe() const {
    return fmt::format("at the {} {}", formatRate(bytesPerSecond),
                       isMeasured ? "of this run's pinned copies"
                                  : "that pinned copies usually reach with such a GPU");
}

std::string adviceOnPinning(const Trace& trace, const CopyTally& copies) {
    if (usesPyTorch(trace) && 2 * copies.downloadedBytes > copies.bytes) {
        return "Make a tensor once with pin_memory=True, and download into it with "
               "copy_(..., non_blocking=True). Read it only after an event that follows the copy.";
    }
    if (usesPyTorch(trace)) {
        return "Give the DataLoader pin_memory=True, or keep these tensors in pinned memory, and "
               "copy them with non_blocking=True.";
    }
    return "Allocate these buffers once with cudaMallocHost, or pin them with cudaHostRegister.";
}

} // namespace wg
