#include "core/timeline/row_layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace wg {
namespace {

/// More charts would leave a laptop's screen little room for the rows.
constexpr std::size_t mostChartsPinnedAtFirst = 4;
/// A laptop's screen has about 26 lines, and the GPU's rows need some of them.
constexpr std::size_t mostLinesAboveTheFirstStream = 20;
/// A folded row of this many lanes keeps two of them whole: the outermost range is often only a
/// step, and says little.
constexpr std::uint32_t lanesOfADeepRow = 4;
constexpr int sliverHeight = 4;

std::string busyChartLabel(const Trace& trace, const GpuUse& use) {
    if (trace.gpuUses.size() == 1) {
        return "GPU busy";
    }
    std::string label = fmt::format("GPU {} busy", use.device);
    if (trace.processes.size() == 1) {
        return label;
    }
    const Process& process = trace.processes[use.process];
    if (process.rank >= 0) {
        return fmt::format("{}, rank {}", label, process.rank);
    }
    return fmt::format("{}, process {}", label, process.pid);
}

const Series& firstSeriesOf(const Trace& trace, RowId row) {
    return trace.series[trace.rows[row].series.front()];
}

} // namespace

RowLayout::RowLayout(const Trace& trace, const Timeline& timeline)
    : rowShowing_(trace.rows.size()) {
    addRows(trace, timeline);
    linkGroups();
    layOut();
    foldTheHost(trace);
}

/// A GPU's chart goes before the first of its other rows.
void RowLayout::addRows(const Trace& trace, const Timeline& timeline) {
    std::map<std::pair<std::uint32_t, int>, std::size_t> withoutChart;
    for (std::size_t gpu = 0; gpu < trace.gpuUses.size(); ++gpu) {
        withoutChart[{trace.gpuUses[gpu].process, trace.gpuUses[gpu].device}] = gpu;
    }
    for (const TimelineRow& from : timeline.rows) {
        Row row{.label = from.label,
                .level = from.level,
                .events = from.events,
                .counter = from.counter};
        if (from.events != noRow) {
            const Track& track = trace.tracks[firstSeriesOf(trace, from.events).track];
            if (const auto gpu = withoutChart.extract({track.process, track.device})) {
                rows_.push_back({.label = busyChartLabel(trace, trace.gpuUses[gpu.mapped()]),
                                 .level = from.level,
                                 .gpu = gpu.mapped(),
                                 .isPinned = gpu.mapped() < mostChartsPinnedAtFirst});
            }
            row.lanes = trace.rows[from.events].lanes;
            rowShowing_[from.events] = rows_.size();
        }
        rows_.push_back(std::move(row));
    }
}

void RowLayout::linkGroups() {
    std::vector<std::size_t> open;
    for (std::size_t index = 0; index < rows_.size(); ++index) {
        Row& row = rows_[index];
        while (!open.empty() && rows_[open.back()].level >= row.level) {
            open.pop_back();
        }
        if (!open.empty()) {
            row.group = open.back();
        }
        if (row.isHeading()) {
            open.push_back(index);
            continue;
        }
        for (const std::size_t heading : open) {
            ++rows_[heading].members;
        }
    }
}

/// First the deep rows, and then whole threads, from the one with the fewest events on.
void RowLayout::foldTheHost(const Trace& trace) {
    const auto isStream = [&](const Row& row) {
        return row.events != noRow && isGpuWork(firstSeriesOf(trace, row.events).kind);
    };
    const auto stream =
        static_cast<std::size_t>(std::ranges::find_if(rows_, isStream) - rows_.begin());
    if (stream == rows_.size()) {
        return;
    }
    const auto excess = [&] {
        const int allowed = static_cast<int>(mostLinesAboveTheFirstStream) * laneHeight();
        return strips_[*firstStrip_[stream]].offset - allowed;
    };
    if (excess() <= 0) {
        return;
    }
    std::map<std::size_t, std::uint64_t> eventsOfThread;
    for (std::size_t index = 0; index < stream; ++index) {
        Row& row = rows_[index];
        row.isFolded = row.lanes >= lanesOfADeepRow;
        if (row.events == noRow || !row.group) {
            continue;
        }
        for (const SeriesId id : trace.rows[row.events].series) {
            const Series& series = trace.series[id];
            if (isCall(series.kind) || series.kind == EventKind::Range) {
                eventsOfThread[*row.group] += series.count;
            } else if (isFromSampler(series.kind)) {
                eventsOfThread.try_emplace(*row.group); // so those with only samples fold first
            }
        }
    }
    layOut();

    std::vector<std::pair<std::size_t, std::uint64_t>> threads(eventsOfThread.begin(),
                                                               eventsOfThread.end());
    std::ranges::stable_sort(threads, {}, [](const auto& each) { return each.second; });
    int toGain = excess();
    for (std::size_t i = 0; toGain > 0 && i + 1 < threads.size(); ++i) {
        const std::size_t heading = threads[i].first;
        rows_[heading].isFolded = true;
        toGain -= groupEnd_[heading] - strips_[*firstStrip_[heading]].offset - headingHeight();
    }
    layOut();
}

std::optional<std::size_t> RowLayout::rowShowing(RowId events) const {
    if (events == noRow) {
        return std::nullopt;
    }
    return rowShowing_[events];
}

std::optional<std::size_t> RowLayout::stripOf(Place place) const {
    if (const auto first = firstStrip_[place.row]) {
        return *first + place.lane;
    }
    return std::nullopt;
}

void RowLayout::setFrame(Frame frame) {
    frame_ = frame;
    layOut();
}

void RowLayout::setPinned(std::size_t row, bool isPinned) {
    rows_[row].isPinned = isPinned && !rows_[row].isHeading();
    layOut();
}

void RowLayout::setFolded(std::size_t row, bool isFolded) {
    rows_[row].isFolded = isFolded && rows_[row].canFold();
    layOut();
}

void RowLayout::setAllFolded(bool areFolded) {
    for (Row& row : rows_) {
        row.isFolded = areFolded && row.canFold();
    }
    layOut();
}

void RowLayout::unfoldFor(Place place) {
    if (!rows_[place.row].isPinned) {
        for (auto group = rows_[place.row].group; group; group = rows_[*group].group) {
            rows_[*group].isFolded = false;
        }
        layOut();
    }
    if (strips_[*stripOf(place)].isSliver) {
        setFolded(place.row, false);
    }
}

bool RowLayout::isHidden(std::size_t row) const {
    for (auto group = rows_[row].group; group; group = rows_[*group].group) {
        if (rows_[*group].isFolded) {
            return true;
        }
    }
    return false;
}

int RowLayout::headingHeight() const {
    constexpr int padding = 6;
    return frame_.line + padding;
}

/// From all rows, folded or not, so that folding one does not resize the others.
int RowLayout::laneHeight() const {
    constexpr int leastPadding = 5, mostLines = 3;
    int room = frame_.heightToFill;
    int lanes = 0;
    for (const Row& row : rows_) {
        if (row.isHeading()) {
            room -= headingHeight();
        } else if (row.gpu) {
            lanes += 2;
        } else {
            lanes += static_cast<int>(row.lanes);
        }
    }
    return std::clamp(room / std::max(1, lanes), frame_.line + leastPadding,
                      mostLines * frame_.line);
}

void RowLayout::addStrips(std::size_t index, int laneHeight) {
    const Row& row = rows_[index];
    std::uint32_t wholeLanes = row.lanes;
    if (row.isFolded) {
        wholeLanes = row.lanes >= lanesOfADeepRow ? 2 : 1;
    }
    firstStrip_[index] = strips_.size();
    for (std::uint32_t lane = 0; lane < row.lanes; ++lane) {
        Strip strip{.place = {index, lane},
                    .offset = totalHeight(),
                    .height = laneHeight,
                    .isSliver = lane >= wholeLanes};
        if (row.isHeading()) {
            strip.height = headingHeight();
        } else if (row.gpu) {
            strip.height = 2 * laneHeight;
        } else if (strip.isSliver) {
            strip.height = sliverHeight;
        }
        strips_.push_back(strip);
    }
}

void RowLayout::layOut() {
    strips_.clear();
    firstStrip_.assign(rows_.size(), std::nullopt);
    groupEnd_.assign(rows_.size(), 0);
    fixedStrips_ = 0;
    const int height = laneHeight();
    for (std::size_t row = 0; row < rows_.size(); ++row) {
        if (rows_[row].isPinned) {
            addStrips(row, height);
            if (totalHeight() <= frame_.height / 2) {
                fixedStrips_ = strips_.size();
            }
        }
    }
    for (std::size_t row = 0; row < rows_.size(); ++row) {
        if (rows_[row].isPinned || isHidden(row)) {
            continue;
        }
        addStrips(row, height);
        for (std::optional group = row; group; group = rows_[*group].group) {
            groupEnd_[*group] = totalHeight();
        }
    }
    scrollTo(scroll_);
}

int RowLayout::totalHeight() const {
    return strips_.empty() ? 0 : strips_.back().offset + strips_.back().height;
}

int RowLayout::bodyTop() const {
    return fixedStrips_ == 0 ? frame_.top : bottomOf(fixedStrips_ - 1);
}

int RowLayout::mostScroll() const {
    return std::max(0, totalHeight() - frame_.height);
}

void RowLayout::scrollTo(int scroll) {
    scroll_ = std::clamp(scroll, 0, mostScroll());
}

int RowLayout::roomAbove(std::size_t strip) const {
    const Row& row = rowOf(strip);
    return row.isPinned ? 0 : row.level * headingHeight();
}

void RowLayout::scrollToShow(std::size_t strip) {
    if (strip < fixedStrips_) {
        return;
    }
    const int atTheTop = scroll_ + topOf(strip) - bodyTop() - roomAbove(strip);
    const int atTheBottom = scroll_ + bottomOf(strip) - frame_.top - frame_.height;
    scrollTo(std::min(atTheTop, std::max(scroll_, atTheBottom)));
}

int RowLayout::topOf(std::size_t strip) const {
    const int top = frame_.top + strips_[strip].offset;
    return strip < fixedStrips_ ? top : top - scroll_;
}

bool RowLayout::isInView(std::size_t strip) const {
    return strip < fixedStrips_ || (topOf(strip) >= bodyTop() + roomAbove(strip) &&
                                    bottomOf(strip) <= frame_.top + frame_.height);
}

std::vector<std::size_t> RowLayout::bodyInView() const {
    const auto endOf = [](const Strip& strip) { return strip.offset + strip.height; };
    const auto first =
        std::ranges::upper_bound(strips_, bodyTop() - frame_.top + scroll_, {}, endOf);
    std::vector<std::size_t> inView;
    for (auto strip = static_cast<std::size_t>(first - strips_.begin());
         strip < strips_.size() && topOf(strip) < frame_.top + frame_.height; ++strip) {
        inView.push_back(strip);
    }
    return inView;
}

std::vector<RowLayout::StuckHeading> RowLayout::stuckHeadings() const {
    std::vector<StuckHeading> stuck;
    for (std::size_t row = 0; row < rows_.size(); ++row) {
        if (!rows_[row].isHeading() || !firstStrip_[row]) {
            continue;
        }
        const std::size_t strip = *firstStrip_[row];
        const int slot = bodyTop() + roomAbove(strip);
        const int groupBottom = frame_.top + groupEnd_[row] - scroll_;
        if (topOf(strip) < slot && groupBottom > slot) {
            stuck.push_back({strip, std::min(slot, groupBottom - headingHeight())});
        }
    }
    return stuck;
}

int RowLayout::uncoveredTop() const {
    int top = bodyTop();
    for (const StuckHeading& heading : stuckHeadings()) {
        top = std::max(top, heading.top + headingHeight());
    }
    return top;
}

std::optional<std::size_t> RowLayout::stripAt(int y) const {
    if (y < frame_.top) {
        return std::nullopt;
    }
    int offset = y - frame_.top;
    if (y >= bodyTop()) {
        for (const StuckHeading& heading : stuckHeadings()) {
            if (y >= heading.top && y < heading.top + headingHeight()) {
                return heading.strip;
            }
        }
        offset += scroll_;
    }
    if (offset >= totalHeight()) {
        return std::nullopt;
    }
    return std::ranges::upper_bound(strips_, offset, {}, &Strip::offset) - strips_.begin() - 1;
}

} // namespace wg
