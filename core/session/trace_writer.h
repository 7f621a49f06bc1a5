// Makes a session of events that come in any order. Its memory follows the number of series, and
// not of events. finish() takes them through these stages, which are in write/:
//
//   1. call_join       gives each piece of GPU work its API call, and derives graph launches;
//   2. gpu_ranges and memory_counter derive ranges on the GPU and the memory in use;
//   3. one sweep through all events by start numbers the launches, gives each event its lanes
//      (rows), adds up each GPU's use (gpu_use_meter) and packs the chunks (event_tables);
//   4. the chunks are read once more for the tiles of the timeline (tile_reader.h).
//
// Every function throws an Error that names the file.
#pragma once

#include "core/base/files.h"
#include "core/session/trace.h"

namespace wg {

class HostWriter;

class TraceWriter {
public:
    enum class LaunchIds {
        ByStart,
        AsAdded, ///< For a session that has been given ids already, to which its figures refer.
    };

    /// Writes the new file `path`. With an empty path the session is made in memory.
    explicit TraceWriter(const fs::path& path, LaunchIds launchIds = LaunchIds::ByStart);
    ~TraceWriter();

    /// For the caller to fill with processes, devices, tracks and series. An event's series must be
    /// there when it is added, and all else by finish(). Afterwards it is the session's catalogue,
    /// and a session in memory can be read through it.
    Trace& trace() { return trace_; }

    /// Uses the event's times, payload, series and correlation. Returns false for one that is not
    /// possible, or that would take the session past its limits, and leaves it out.
    bool add(const Event& event);
    /// Has finish() put the id of the launch that was added last into `id`.
    void reportIdOfLatestLaunch(LaunchId& id);

    /// For stacks, operators and samples of the host (write/host_writer.h), until finish().
    HostWriter& host();

    void finish();

private:
    class Stages;

    fs::path path_;
    Trace trace_;
    std::unique_ptr<Stages> stages_;
};

} // namespace wg
