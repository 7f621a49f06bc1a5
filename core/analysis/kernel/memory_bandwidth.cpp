// The traffic at each level of memory.
#include "core/analysis/rules.h"
#include "core/session/counters.h"

namespace wg {

Findings findMemoryBandwidth(const LaunchFacts& launch) {
    using namespace counters;
    for (const char* name : {duration, l1Sectors, l1Hits, l1Busy, l2Sectors, l2Hits, l2Busy,
                             dramRead, dramWritten, dramBusy}) {
        if (!launch.counter(name)) {
            return {};
        }
    }
    const auto value = [&](const char* name) { return *launch.counter(name); };
    const auto hitRate = [&](const char* hits, const char* all) {
        return formatPercent(std::min(1.0, ratio(value(hits), value(all))));
    };
    const double dramBytes = value(dramRead) + value(dramWritten);
    Chart chart{Chart::Hierarchy,
                "Memory hierarchy",
                Chart::Plain,
                {{"Shared memory",
                  static_cast<double>(launch.total.shared.transactions) * wavefrontBytes, -1},
                 {fmt::format("L1 cache\n{} hits", hitRate(l1Hits, l1Sectors)),
                  value(l1Sectors) * sectorBytes, value(l1Busy)},
                 {fmt::format("L2 cache\n{} hits", hitRate(l2Hits, l2Sectors)),
                  value(l2Sectors) * sectorBytes,
                  std::max(value(l2Busy), launch.counter(l2TagsBusy).value_or(0))},
                 {"Device memory", dramBytes, value(dramBusy)}}};
    ChartPoint& busiest = *std::ranges::max_element(chart.points, {}, &ChartPoint::x);
    busiest.marked = busiest.x >= 100 * LaunchFacts::saturated;
    const auto level = &busiest - chart.points.data();
    const auto moved = [&](double bytes) {
        return fmt::format("{} ({})", formatBytes(bytes),
                           formatRate(ratio(bytes * 1e9, value(duration))));
    };
    constexpr std::array names{"", "L1 and shared memory", "The L2 cache", "Device memory"};
    constexpr std::array cures{
        "", "Remove bank conflicts, coalesce, and keep reused values in registers.",
        "Coalesce, and reuse data through shared memory.",
        "Only moving fewer bytes helps: fuse kernels, or use smaller types."};
    return {
        {.title = busiest.marked ? fmt::format("{} runs at {} of its peak", names.at(level),
                                               formatPercent(busiest.x / 100))
                                 : "No level of memory is near its peak",
         .explanation =
             "Each level passes on what it does not hold. Unless the launch was analysed with "
             "--cold-caches, data that earlier work left in L2 causes no traffic to device memory.",
         .arithmetic = fmt::format("L1 moved {} with {} hits, and L2 {} with {} hits. Device "
                                   "memory read {} and wrote {}.",
                                   moved(chart.points[1].y), hitRate(l1Hits, l1Sectors),
                                   moved(chart.points[2].y), hitRate(l2Hits, l2Sectors),
                                   moved(value(dramRead)), moved(value(dramWritten))),
         .advice = busiest.marked ? cures.at(level) : "",
         .charts = {chart},
         .values = {{"device_memory_bytes", dramBytes},
                    {"device_memory_percent", value(dramBusy)}}}};
}

} // namespace wg
