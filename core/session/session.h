// An open session: how the program was run, its timeline, and what was measured of its launches.
// session_file.h reads and writes it.
#pragma once

#include "core/session/profile.h"
#include "core/session/trace.h"

#include <map>

namespace wg {

/// How much is recorded of the host. Each level has all of those before it.
enum class HostDetail {
    None,
    Stacks, ///< The stack and the operator behind each launch, copy, wait and allocation.
    All,    ///< Samples of the host's threads too.
};
inline constexpr HostDetail defaultHostDetail = HostDetail::None;
/// As `--host-detail` takes them, by their numbers.
inline constexpr std::array hostDetailNames{"none", "stacks", "all"};

/// Which part of a run is recorded. All that is set must hold at once.
struct Selection {
    bool waitsForStart = false; ///< Only between cudaProfilerStart and cudaProfilerStop.
    std::string range;          ///< Only while an NVTX range of this NAME, or NAME@DOMAIN, is open.
    double delaySeconds = 0, durationSeconds = 0;
    /// Launch calls of each process, within the rest.
    std::uint64_t skippedLaunches = 0, launches = 0;
    bool withStacks = false; ///< `--stacks`, which asks for HostDetail::Stacks at the least.
    /// Keeps the times that a hung kernel would hold back, and makes them less exact.
    bool expectsHang = false;
    HostDetail hostDetail = defaultHostDetail;
    bool leavesOutHostSources = false;
    bool timesGraphsWhole = false; ///< Each launch of a graph as one, and not node by node.
    bool withGpuMetrics = false;

    bool recordsStacks() const { return withStacks || hostDetail >= HostDetail::Stacks; }
    bool operator==(const Selection&) const = default;
};

/// How the program was run, and is run again.
struct Command {
    std::string program;                ///< An absolute path.
    std::vector<std::string> arguments; ///< With the program's name as it was typed first.
    std::string directory;
    std::vector<std::string> environment; ///< NAME=VALUE, as given with --env.
    /// CUDA_*, PATH and LD_LIBRARY_PATH as the recorder had them.
    std::vector<std::string> inherited;
    std::string input; ///< The file that standard input was redirected from, if any.
    double timeoutSeconds = 0;
    Selection selection;
    std::string host;     ///< As ssh knows it; empty for the machine that holds the session.
    std::string launcher; ///< Shell text that goes before the recorder's shell on that host.
};

/// How the runs for one measurement went.
struct MeasurementLog {
    Measurement measurement = Measurement::Timeline;
    double seconds = 0;
    std::string failure; ///< Empty when they worked.
    std::string log;     ///< The end of what the program printed in a later run.
};

/// The largest problem that the rules found on the timeline when it was recorded. It is shown until
/// they have run again.
struct TimelineVerdict {
    bool isKnown = false;
    std::string problem;  ///< Its title, or empty if there was none.
    double savedTime = 0; ///< In nanoseconds.
};

/// The launch of another session that `warpglass replay --analyze` ran again, with an edit.
struct ReplayedLaunch {
    LaunchId launch = 0;   ///< 0 in a session of a whole program.
    std::string recording; ///< The other session's `savedLaunches`, which tells it from all others.
    std::vector<Nanoseconds> times; ///< Of its own kernel, which took turns with the edit.
};

struct Recording {
    Command command;
    std::string recordedAt; ///< UTC, as in ISO 8601.
    std::string recordedBy; ///< The version of Warpglass, or the name of another tool.
    int exitStatus = 0;
    bool complete = true;
    std::vector<std::string> notes; ///< What the user should know about the first run.
    /// Of the program's files, by path, to notice a rebuild.
    std::map<std::string, std::string> digests;
    std::vector<MeasurementLog> measurements; ///< The latest run of each.
    /// The session's time 0 on the host's clock, since 1970; 0 if that is unknown.
    Nanoseconds origin = 0;
    TimelineVerdict timelineVerdict;
    /// The name of the folder, in the cache of the user who recorded it, that holds its saved
    /// launches or once did. Hexadecimal digits, or empty.
    std::string savedLaunches;
    ReplayedLaunch replayed;
};

/// Its notes, and why measurements failed.
inline std::vector<std::string> warningsOf(const Recording& recording) {
    auto warnings = recording.notes;
    for (const auto& run : recording.measurements) {
        if (!run.failure.empty() && run.measurement != Measurement::Timeline) {
            warnings.push_back("The " + std::string(nameOf(run.measurement)) + " pass failed. " +
                               run.failure);
        }
    }
    return warnings;
}

struct KernelTime {
    std::uint64_t launches = 0;
    Nanoseconds total = 0;
};

/// One run's time in each kernel, by name.
using RunTimes = std::map<std::string, KernelTime>;

struct Session {
    Recording recording;
    Trace trace;
    std::vector<RunTimes> repeats; ///< The runs after the first.
    std::map<LaunchId, LaunchProfile> profiles;
    std::map<std::string, SourceFile, std::less<>> sources;

    const LaunchProfile* profileOf(LaunchId launch) const {
        const auto found = profiles.find(launch);
        return found == profiles.end() ? nullptr : &found->second;
    }
};

} // namespace wg
