// The lines of the host's code that a finding about the program is about.
#pragma once

#include "core/analysis/finding.h"
#include "core/session/host_trace.h"

namespace wg {

/// Nothing for the unknown frame, and for one without a line.
std::optional<CodeLink> linkToHostLine(const HostCatalogue& host, HostFrameId line);

/// Adds up what each line is to blame for.
class HostPlaces {
public:
    explicit HostPlaces(const Trace& trace) : trace_(&trace), host_(&hostTraceOf(trace)) {}

    /// On the line that made the call, or started the work.
    void add(const Event& event, double weight);
    void addLine(HostFrameId line, double weight) { weights_[line] += weight; }
    void include(const HostPlaces& other);

    /// The heaviest first, with their shares.
    std::vector<std::pair<HostFrameId, double>> ranked() const;
    /// 0 if most is on no known line.
    HostFrameId heaviest() const;
    /// The share of the weight that is on it.
    double shareOfHeaviest() const;

    /// Gives the finding the heaviest line, and names the others that matter. `weight` is what the
    /// weights are, as in "waiting".
    void attachTo(Finding& finding, std::string_view weight) const;

private:
    const Trace* trace_;
    const HostTrace* host_;
    std::map<HostFrameId, double> weights_;
};

/// Tells a line from the others in any run of the program, even after lines have been added above
/// it.
std::string lastingNameOf(const HostCatalogue& host, HostFrameId line);

} // namespace wg
