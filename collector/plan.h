// What the recorder asks of one run, read from the records in core/capture/protocol.h.
#pragma once

#include "core/capture/protocol.h"

#include <istream>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace wg::collector {

struct MetricRequest {
    std::string name;
    bool askedByUser = false;
    std::uint32_t group = 0;
};

struct WantedLaunch : capture::Wanted {
    std::string symbol;

    bool isGraphNode() const { return key.graphLaunch != 0; }
};

/// The part of a plan that concerns one process.
struct ProcessPlan {
    std::vector<WantedLaunch> wanted;
    std::vector<capture::Skip> skips; ///< In rising order.
};

struct Plan {
    Measurement measurement = Measurement::Timeline;
    std::string library; ///< The path of CUPTI, or for addresses of the Sanitizer API.

    // For the timeline.
    capture::Choice choice;
    std::string range; ///< The NVTX range of the choice, if it has one.
    bool expectsHang = false;
    bool samplesHost = false;
    bool timesGraphsWhole = false;

    std::optional<capture::Saving> saving;
    std::string savingFolder;

    // For the other measurements.
    std::vector<MetricRequest> metrics;
    bool wantsColdCaches = false;
    std::uint32_t samplingPeriod = 0;             ///< For the replayer.
    std::map<std::string, ProcessPlan> processes; ///< By their keys.

    bool onlySaves() const { return saving && saving->followsPlan != 0; }
};

/// What is missing from the file keeps its default.
Plan readPlan(std::istream& file);

} // namespace wg::collector
