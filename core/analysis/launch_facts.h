// Everything known about one launch, in the form that rules and metrics ask for.
#pragma once

#include "core/analysis/figures.h"
#include "core/session/session.h"

namespace wg {

/// How busy one part of the GPU was, as a fraction of its peak.
struct UnitLoad {
    std::string_view name;
    double busy = 0;
};

struct LaunchFacts {
    LaunchFacts(const Session& session, LaunchId id);

    const Session& session;
    LaunchId id;
    const Event& event;
    const Series& series;
    const Device* device;         ///< May be null.
    const LaunchProfile& profile; ///< Empty if the launch was not analysed.
    Figures total;
    std::vector<LineFigures> lines;

    double duration() const { return static_cast<double>(event.duration()); }
    std::uint64_t warps() const {
        return series.shape.grid.count() *
               ((series.shape.block.count() + warpLanes - 1) / warpLanes);
    }
    std::optional<double> counter(std::string_view name) const;

    /// The busiest first. Empty without counters.
    std::vector<UnitLoad> computeLoads() const;
    std::vector<UnitLoad> memoryLoads() const;
    double busiestLoad() const;

    /// From this load up, a unit is taken to limit the kernel.
    static constexpr double saturated = 0.6;
    bool isLatencyBound() const {
        return !computeLoads().empty() && !memoryLoads().empty() && busiestLoad() < saturated;
    }

    /// The time that these cycles take when they are spread over the multiprocessors that the grid
    /// can use.
    double timeOfCycles(double cycles) const;

    /// Up to `limit` lines with a weight above 0, the heaviest first.
    std::vector<const LineFigures*>
    heaviestLines(const std::function<double(const LineFigures&)>& weight,
                  std::size_t limit = 3) const;
    CodeLink linkToHeaviest(const LineFigures& line,
                            const std::function<double(const InstructionRow&)>& weight) const;

    /// Sets a finding's estimate, and makes it a Problem if that is 2% of the launch or more.
    void estimate(Finding& finding, double savedTime, std::string how) const;
};

} // namespace wg
