// How much of the memory that PyTorch reserves is live, and who holds it at the peak.
#include "core/analysis/program/host_places.h"
#include "core/analysis/rules.h"
#include "core/timeline/host_lines.h"

namespace wg {
namespace {

/// What the operators of one line hold. A backward pass counts for its forward line.
struct LineHolder {
    HostFrameId line = 0;
    bool isBackward = false;
    std::int64_t bytes = 0, blocks = 0;
};

/// The largest first.
std::vector<LineHolder> holdersByLine(const HostCatalogue& host, const TensorPeak& peak) {
    std::map<std::pair<HostFrameId, bool>, LineHolder> byLine;
    for (const TensorHolder& holder : peak.holders) {
        const HostFrameId line = host.lineOf(holder.origin);
        const bool isBackward = line != 0 && holder.origin.forward != 0;
        LineHolder& sum =
            byLine.try_emplace({line, isBackward}, LineHolder{line, isBackward}).first->second;
        sum.bytes += holder.bytes;
        sum.blocks += holder.blocks;
    }
    std::vector<LineHolder> holders;
    holders.reserve(byLine.size());
    for (const auto& [key, holder] : byLine) {
        holders.push_back(holder);
    }
    std::ranges::stable_sort(holders, std::greater{}, &LineHolder::bytes);
    return holders;
}

std::string labelOfHolder(const HostCatalogue& host, const LineHolder& holder) {
    if (holder.line == 0) {
        return "No known line";
    }
    return placeOf(host.frames[holder.line]) + (holder.isBackward ? ", backward" : "");
}

FigureTable tabulateHolders(const HostCatalogue& host, std::span<const LineHolder> holders,
                            double live) {
    constexpr std::size_t mostRows = 12;
    using enum FigureTable::Unit;
    FigureTable table{.key = "holders",
                      .title = "Held at the peak",
                      .columns = {{"bytes", "Memory", Bytes},
                                  {"percent", "Share", Percent},
                                  {"blocks", "Blocks", Count}}};
    const auto addRow = [&](std::string label, const LineHolder& holder) {
        const auto bytes = static_cast<double>(holder.bytes);
        table.rows.push_back(
            {std::move(label), {bytes, 100 * bytes / live, static_cast<double>(holder.blocks)}});
    };
    LineHolder rest;
    for (const LineHolder& holder : holders) {
        if (table.rows.size() < mostRows) {
            addRow(labelOfHolder(host, holder), holder);
        } else {
            rest.bytes += holder.bytes;
            rest.blocks += holder.blocks;
        }
    }
    if (rest.bytes > 0) {
        addRow(counted(holders.size() - mostRows, "other line"), rest);
    }
    return table;
}

/// It may go on growing after the peak of what is live.
std::int64_t mostReserved(const Activity& activity, const TensorPeak& peak) {
    const EventSet levels = activity.eventsWhere([&](const Series& series) {
        return series.kind == EventKind::Counter && series.symbol == reservedForTensors.key &&
               activity.isOnTheGpu(series);
    });
    std::int64_t most = peak.reserved;
    for (const Event& level : levels.inOrder(allTime)) {
        most = std::max(most, level.level());
    }
    return most;
}

} // namespace

Findings findTorchMemory(const Activity& activity) {
    const HostCatalogue& host = hostTraceOf(activity.trace);
    const auto found = host.tensorPeaks.find({activity.use.process, activity.use.device});
    if (found == host.tensorPeaks.end()) {
        return {};
    }
    const TensorPeak& peak = found->second;
    const std::vector<LineHolder> holders = holdersByLine(host, peak);
    std::int64_t live = 0;
    for (const LineHolder& holder : holders) {
        live += holder.bytes;
    }
    if (live == 0) {
        return {};
    }
    const std::int64_t reserved = mostReserved(activity, peak);
    Finding finding{
        .title = fmt::format("PyTorch has at most {} live, and reserves up to {}",
                             formatBytes(live), formatBytes(reserved)),
        .explanation = "Live memory is what tensors and workspaces hold. PyTorch keeps the rest of "
                       "what it has reserved for later tensors, and other programs cannot use it.",
        .arithmetic = fmt::format(
            "The peak of the whole recording is at {}, when {} was reserved. The largest holder "
            "then has {}: {}.",
            formatTime(peak.time), formatBytes(peak.reserved), formatBytes(holders.front().bytes),
            holders.front().line == 0 ? "it is on no known line"
                                      : labelOfHolder(host, holders.front())),
        .hostCode = linkToHostLine(host, holders.front().line),
        .interval = Interval{peak.time, peak.time},
        .tables = {tabulateHolders(host, holders, static_cast<double>(live))},
        .values = {{"peak_live_bytes", static_cast<double>(live)},
                   {"peak_reserved_bytes", static_cast<double>(reserved)}}};
    constexpr std::int64_t muchSpare = std::int64_t{1} << 30;
    if (reserved - live > std::max(live / 2, muchSpare)) {
        finding.advice = "Much is reserved and never live, as when the sizes of tensors keep "
                         "changing. If memory runs short, try this setting.";
        finding.snippet = "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True";
    }
    return {finding};
}

} // namespace wg
