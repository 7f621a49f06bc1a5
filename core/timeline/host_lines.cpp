#include "core/timeline/host_lines.h"

#include "core/base/text.h"
#include "core/timeline/activity.h"

#include <fmt/format.h>

#include <set>

namespace wg {
namespace {

/// The call of such a copy holds the host although its name says otherwise. Empty for other work.
Interval waitForPageableCopy(const Trace& trace, const Event& work) {
    const auto call = work.call();
    if (!call || !trace.seriesOf(work).hasFlag(event_flags::pageable) ||
        !trace.series[call->series].copies() || trace.series[call->series].blocksHost()) {
        return {};
    }
    return call->time;
}

} // namespace

void HostCosts::include(const HostCosts& other) {
    launches += other.launches;
    onGpu += other.onGpu;
    waiting += other.waiting;
}

std::map<HostOrigin, HostCosts> costsByOrigin(const Trace& trace, Interval within,
                                              const std::stop_token& stop) {
    const HostTrace& host = hostTraceOf(trace);
    std::map<HostOrigin, HostCosts> costs;
    if (!host.hasOrigins()) {
        return costs;
    }
    for (const Event& work :
         EventSet(trace, &Series::isOwnWork).cancelledBy(stop).inOrder(within)) {
        costs[host.originOf(trace, work)].include(
            {.launches = work.isLaunch() && work.start >= within.start ? 1U : 0U,
             .onGpu = overlap(work.time(), within),
             .waiting = overlap(waitForPageableCopy(trace, work), within)});
    }
    // The runtime's call has the driver's inside it.
    std::vector<Union> waited(trace.tracks.size());
    for (const Event& call :
         EventSet(trace, &Series::blocksHost).cancelledBy(stop).inOrder(within)) {
        const Interval added = waited[trace.seriesOf(call).track].add(call.time());
        costs[host.originOf(trace, call)].waiting += overlap(added, within);
    }
    return costs;
}

std::vector<HostLineTotals> totalsByHostLine(const Trace& trace, Interval within,
                                             const std::stop_token& stop) {
    const HostTrace& host = hostTraceOf(trace);
    std::map<std::pair<std::string_view, int>, HostLineTotals> byLine;
    const auto totalsOf = [&](HostFrameId id) -> HostLineTotals& {
        const HostFrame& frame = host.frames[id];
        return byLine.try_emplace({frame.file, frame.line}, HostLineTotals{.line = frame})
            .first->second;
    };
    for (const auto& [origin, costs] : costsByOrigin(trace, within, stop)) {
        const HostFrameId own = host.lineOf(origin);
        if (own == 0) {
            continue;
        }
        totalsOf(own).own.include(costs);
        std::set<HostLineTotals*> around{&totalsOf(own)}; // a line in a recursion counts once
        const bool isBackward = host.stacks[origin.forward].line != 0;
        for (const HostFrameId id : host.framesOf(isBackward ? origin.forward : origin.stack)) {
            if (host.frames[id].owner == HostFrame::User) {
                around.insert(&totalsOf(id));
            }
        }
        for (HostLineTotals* line : around) {
            line->withCallees.include(costs);
        }
    }
    std::vector<HostLineTotals> lines;
    for (auto& [place, totals] : byLine) {
        if (totals.withCallees.onGpu + totals.withCallees.waiting > 0) {
            lines.push_back(std::move(totals));
        }
    }
    std::ranges::stable_sort(lines, std::greater{}, [](const HostLineTotals& each) {
        return std::tuple(each.own.onGpu, each.own.waiting, each.withCallees.onGpu);
    });
    return lines;
}

std::string placeOf(const HostFrame& frame) {
    if (frame.file.empty()) {
        return frame.function;
    }
    return fmt::format("{}:{}", frame.file.substr(frame.file.rfind('/') + 1), frame.line);
}

std::string_view sourceOf(const HostCatalogue& host, const HostFrame& frame) {
    const auto file = host.sources.find(frame.file);
    if (file == host.sources.end()) {
        return {};
    }
    const std::vector<std::string_view> lines = splitLines(file->second);
    if (frame.line < 1 || frame.line > std::ssize(lines)) {
        return {};
    }
    return trim(lines[frame.line - 1]);
}

} // namespace wg
