#include "core/report/timeline_rows.h"

#include "core/session/gpu_metric_series.h"

#include <array>

namespace wg {
namespace {

enum RowShare : std::uint8_t { OfTheHost, OfTheGpus, OfKernelsByName, OfGpuMetrics };

/// By RowShare, in lanes.
constexpr std::array<std::uint32_t, 4> lanesOfShares{14, 22, 10, gpuMetricKinds.size()};
constexpr std::uint32_t mostLanesOfARow = 3;

struct RowCandidate {
    std::size_t place = 0; ///< In the timeline.
    RowShare share = OfTheHost;
    bool isWork = false; ///< It goes before rows that only say more about the work.
    Nanoseconds busy = 0;
    std::uint32_t lanes = 1;
};

std::optional<RowCandidate> candidateFor(const Trace& trace, const TimelineRow& row,
                                         Interval view) {
    const EventRow& events = trace.rows[row.events == noRow ? row.counter : row.events];
    const Series& first = trace.series[events.series.front()];
    RowCandidate candidate{.isWork = isGpuWork(first.kind), .lanes = events.lanes};
    if (events.isNamed() && first.kind == EventKind::Kernel) {
        candidate.share = OfKernelsByName;
    } else if (gpuMetricOf(first)) {
        candidate.share = OfGpuMetrics;
    } else if (trace.tracks[first.track].device >= 0) {
        candidate.share = OfTheGpus;
    }
    bool isInView = row.counter != noRow;
    for (const SeriesId id : events.series) {
        const Series& series = trace.series[id];
        isInView = isInView || series.span.touches(view);
        candidate.busy += std::min(series.total, overlap(series.span, view));
    }
    // Samples cover all of a thread's life, and would push out the rows of its calls.
    if (isFromSampler(first.kind)) {
        candidate.busy = 0;
    }
    if (!isInView) {
        return std::nullopt;
    }
    return candidate;
}

/// `lanes` is 0 for a row that is not shown. A heading is shown if any row under it is.
std::vector<PictureRow> rowsWithHeadings(const Timeline& timeline,
                                         const std::vector<std::uint32_t>& lanes) {
    std::vector<PictureRow> rows;
    std::vector<const TimelineRow*> unshownHeadings;
    for (std::size_t place = 0; place < lanes.size(); ++place) {
        const TimelineRow& row = timeline.rows[place];
        while (!unshownHeadings.empty() && unshownHeadings.back()->level >= row.level) {
            unshownHeadings.pop_back();
        }
        if (row.isHeading()) {
            unshownHeadings.push_back(&row);
        } else if (lanes[place] > 0) {
            for (const TimelineRow* heading : unshownHeadings) {
                rows.push_back({.row = *heading});
            }
            unshownHeadings.clear();
            rows.push_back({.row = row, .lanes = lanes[place]});
        }
    }
    return rows;
}

} // namespace

PictureRows chooseBusiestRows(const Trace& trace, const Timeline& timeline, Interval view) {
    std::vector<RowCandidate> candidates;
    for (std::size_t place = 0; place < timeline.rows.size(); ++place) {
        if (timeline.rows[place].isHeading()) {
            continue;
        }
        if (auto candidate = candidateFor(trace, timeline.rows[place], view)) {
            candidate->place = place;
            candidates.push_back(*candidate);
        }
    }
    std::ranges::stable_sort(candidates, std::greater{}, [](const RowCandidate& candidate) {
        return std::pair(candidate.isWork, candidate.busy);
    });

    PictureRows chosen;
    std::vector<std::uint32_t> lanes(timeline.rows.size());
    auto room = lanesOfShares;
    for (const RowCandidate& candidate : candidates) {
        std::uint32_t& left = room.at(candidate.share);
        const std::uint32_t given = std::min({candidate.lanes, mostLanesOfARow, left});
        lanes[candidate.place] = given;
        left -= given;
        if (given == 0) {
            ++chosen.leftOut;
        } else if (given < candidate.lanes) {
            chosen.hasHiddenLanes = true;
        }
    }
    chosen.rows = rowsWithHeadings(timeline, lanes);
    return chosen;
}

} // namespace wg
