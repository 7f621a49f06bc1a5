// Joins each piece of GPU work to the API call that started it, so that no reader has to search for
// it. Both are sorted by their correlation, which costs O(n) here and holds however long the work
// was queued.
#pragma once

#include "core/session/write/deriver.h"
#include "core/session/write/gpu_ranges.h"
#include "core/session/write/sorter.h"

#include <map>

namespace wg {

class CallJoin {
public:
    CallJoin(const Trace& trace, const fs::path& beside) : trace_(trace), sorter_(beside) {}

    static bool takes(const Event& event) {
        return event.correlation != 0 && (isCall(event.kind) || isGpuWork(event.kind));
    }
    void add(const Event& event) { sorter_.add(event); }

    /// Gives every event to `pass`, the work with its call. For each call that launched a graph, it
    /// derives what tracing that cost, and a GraphLaunch over its nodes if those were traced. Tells
    /// `ranges` what each call started.
    void finish(const std::function<void(const Event&)>& pass, Deriver& deriver, GpuRanges& ranges);

private:
    /// Of one correlation, the calls come first and the earliest of them leads: a driver call
    /// within a runtime call has its number too.
    struct ByCorrelation {
        static std::int64_t leadingKey(const Event& event) {
            return 2 * std::int64_t{event.correlation} + (isCall(event.kind) ? 0 : 1);
        }
        bool operator()(const Event& a, const Event& b) const {
            return std::tuple(leadingKey(a), a.start, a.id) <
                   std::tuple(leadingKey(b), b.start, b.id);
        }
    };

    /// A call of the current correlation, and what it has started on one GPU.
    struct Started {
        GpuPlace gpu;
        WorkExtent work;
        bool isWholeGraph = false;
    };

    void join(Event& work);
    void endCorrelation(Deriver& deriver, GpuRanges& ranges);
    void addGraphLaunch(const Event& call, const Started& started, Deriver& deriver);
    void addTracingCost(const Event& call, const Started& started, Deriver& deriver);

    const Trace& trace_;
    Sorter<Event, ByCorrelation> sorter_;
    std::vector<Event> latestCall_; ///< By process: the leading call of its latest correlation.
    std::vector<Started> started_;
    std::vector<bool> launchesGraph_;                          ///< By series.
    std::map<std::pair<SeriesId, int>, SeriesId> graphSeries_; ///< By the call's series and device.
    std::map<GpuPlace, SeriesId> costSeries_;
};

} // namespace wg
