// What the timeline pass saw.
#pragma once

#include "core/base/vocabulary.h"

#include <algorithm>
#include <span>
#include <string>
#include <vector>

namespace wg {

struct Process {
    std::int64_t pid = 0;
    int rank = -1;
    std::string key; ///< The same in every pass.
    std::string executable;
    std::string host; ///< Only in recordings that are meant to be merged.
};

struct Device {
    std::uint32_t process = 0;
    int ordinal = 0; ///< As that process numbers its GPUs.
    std::string name;
    DeviceProperties properties;
};

/// Calls `visit` with the properties, in the order of their declaration.
template <class Properties, class Visit>
void withDeviceColumns(Properties& p, Visit visit) {
    visit(p.major, p.minor, p.multiprocessors, p.clockKilohertz, p.memoryBytes,
          p.memoryBytesPerSecond, p.l2Bytes, p.copyEngines, p.warpsPerMultiprocessor,
          p.registersPerMultiprocessor, p.sharedPerMultiprocessor, p.threadsPerBlock,
          p.registersPerBlock, p.sharedPerBlock);
}

/// A host thread (device -1) or a stream. Lane 0 holds what belongs to neither.
struct Track {
    std::uint32_t process = 0;
    int device = -1;
    std::uint32_t lane = 0;
    std::string name;
};

constexpr bool isCall(EventKind kind) {
    return kind == EventKind::RuntimeCall || kind == EventKind::DriverCall;
}
constexpr bool isGpuWork(EventKind kind) {
    return kind == EventKind::Kernel || kind == EventKind::Copy || kind == EventKind::Memset;
}

/// Two years. No start or duration reaches it.
inline constexpr Nanoseconds longestSession = Nanoseconds{1} << 56;

struct Event {
    Nanoseconds start = 0, end = 0;
    std::int64_t value =
        0; ///< Bytes, page faults, a call's return value, or a kernel's graph node.
    std::uint32_t series = 0;
    std::uint32_t correlation =
        0; ///< Within a process, shared by an API call and the work it started.

    Nanoseconds duration() const { return end - start; }
};

/// Whether it could have happened. Sessions hold no other, so that arithmetic on events cannot
/// overflow.
constexpr bool isPossible(const Event& event, EventKind kind) {
    constexpr std::int64_t mostBytes = std::int64_t{1} << 48;
    return event.start > -longestSession && event.start < longestSession &&
           event.end >= event.start && event.end < event.start + longestSession &&
           (kind == EventKind::Kernel ||
            (event.value >= (isCall(kind) ? INT32_MIN : 0) && event.value < mostBytes));
}

/// The durations of a session's events add up to less, and so do their bytes.
inline constexpr double largestSum = 0x1p62;

constexpr bool isNcclKernel(std::string_view name) {
    return name.find("ncclDevKernel") != name.npos || name.find("ncclKernel") != name.npos;
}

/// All that the events of one kind, name and shape on one track have in common, and their summary.
struct Series {
    std::uint32_t track = 0;
    EventKind kind = EventKind::Kernel;
    std::uint32_t flags = 0;
    std::string name;   ///< A kernel's is demangled; a copy's is its direction.
    std::string symbol; ///< A kernel's mangled name, or an NVTX range's domain.
    LaunchShape shape;
    std::uint64_t count = 0;
    Nanoseconds total = 0, shortest = 0, longest = 0;
    std::int64_t valueSum = 0;

    void include(const Event& event) {
        shortest = count++ == 0 ? event.duration() : std::min(shortest, event.duration());
        longest = std::max(longest, event.duration());
        // Past largestSum these may wrap, and the session is refused when it is read.
        __builtin_add_overflow(total, event.duration(), &total);
        if (kind != EventKind::Kernel) {
            __builtin_add_overflow(valueSum, event.value, &valueSum);
        }
    }
    Series withoutEvents() const { return {track, kind, flags, name, symbol, shape}; }

    bool launchesGraph() const {
        return isCall(kind) && flags == 0 && name.ends_with("GraphLaunch");
    }
    bool leadsToDerivedEvents() const { return kind == EventKind::Range || launchesGraph(); }
};

/// An index into Trace::events.
using EventIndex = std::uint32_t;

struct Trace {
    std::vector<Process> processes;
    std::vector<Device> devices;
    std::vector<Track> tracks;
    std::vector<Series> series;
    std::vector<Event> events; ///< The launches by id, then all other events in no order.
    std::size_t launchCount = 0;

    std::span<const Event> launches() const { return {events.data(), launchCount}; }
    const Event& launch(LaunchId id) const { return events.at(id - 1); }
    bool hasLaunch(std::int64_t id) const {
        return id >= 1 && static_cast<std::size_t>(id) <= launchCount;
    }
    LaunchId idOf(const Event& launch) const {
        return static_cast<LaunchId>(&launch - events.data()) + 1;
    }

    const Series& seriesOf(const Event& event) const { return series[event.series]; }
    const Track& trackOf(const Event& event) const { return tracks[seriesOf(event).track]; }
    EventKind kindOf(const Event& event) const { return seriesOf(event).kind; }

    /// Null for a host track, and for a device whose properties were lost.
    const Device* deviceOf(const Track& track) const {
        for (const auto& device : devices) {
            if (device.process == track.process && device.ordinal == track.device) {
                return &device;
            }
        }
        return nullptr;
    }
};

} // namespace wg
