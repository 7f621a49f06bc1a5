// Brackets each wanted launch for the three analysis passes that use CUPTI.
#pragma once

#include "collector/collector.h"

#include <cuda.h>

#include <memory>
#include <utility>

namespace wg::collector {

/// One plain launch, or one graph launch with all its wanted nodes.
struct Bracket {
    CUcontext context = nullptr;
    std::uint32_t device = 0;
    std::vector<const WantedLaunch*> launches;

    bool isGraph() const { return launches.front()->key.graphLaunch != 0; }

    /// The launch that a figure of this function belongs to, if any.
    const WantedLaunch* ownerOf(std::string_view function) const;
};

/// Between begin() and end() the bracket's work is all that runs in its context.
class Instrument {
public:
    virtual ~Instrument() = default;
    virtual void begin(const Bracket& bracket) = 0;
    virtual void end(const Bracket& bracket) = 0;

    /// A new context, on a GPU that has wanted launches.
    virtual void greet(CUcontext /*context*/, std::uint32_t /*device*/) {}

    /// A graph is about to be instantiated, and the plan has graph nodes.
    virtual void expectGraph(CUcontext /*context*/, std::uint32_t /*device*/) {}

    /// The context is about to go, or no wanted launch is left.
    virtual void release(CUcontext /*context*/) {}

    /// Why this pass cannot measure graph nodes, or nothing when it can.
    virtual std::string_view whyNotGraphs() const { return {}; }
};

/// The instrument's first failure ends the pass in this process.
void hookLaunches(std::unique_ptr<Instrument> instrument);

/// What SASS metrics and counters need first.
void initializeProfiler();
const char* chipName(std::uint32_t device);

} // namespace wg::collector
