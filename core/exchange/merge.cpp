#include "core/exchange/merge.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <algorithm>

namespace wg {
namespace {

Nanoseconds timeOfMeeting(const NamedSession& part, const std::string& name) {
    const Trace& trace = part.session.trace;
    std::optional<Nanoseconds> first;
    for (const auto& event : trace.events) {
        if (const Series& series = trace.seriesOf(event);
            series.kind == EventKind::Range && series.name == name) {
            first = std::min(first.value_or(event.end), event.end);
        }
    }
    if (!first) {
        fail("{} has no NVTX range or mark named \"{}\" to align on.", part.name, name);
    }
    return *first;
}

/// When each session's time 0 was, on one clock.
std::vector<Nanoseconds> findOrigins(const std::vector<NamedSession>& parts,
                                     const std::string& meetingPoint) {
    std::vector<Nanoseconds> origins;
    for (const auto& part : parts) {
        origins.push_back(meetingPoint.empty() ? part.session.recording.origin
                                               : -timeOfMeeting(part, meetingPoint));
    }
    constexpr Nanoseconds year = Nanoseconds{365} * 86'400 * 1'000'000'000;
    const auto [first, last] = std::ranges::minmax(origins);
    if (meetingPoint.empty() && (first <= 0 || last - first > year)) {
        std::ranges::fill(origins, 0);
    }
    return origins;
}

std::string describeAlignment(const std::vector<NamedSession>& parts,
                              const std::vector<Nanoseconds>& origins,
                              const std::string& meetingPoint) {
    const auto start = fmt::format("{} were merged", counted(parts.size(), "file"));
    if (!meetingPoint.empty()) {
        return fmt::format("{}, aligned so that the first \"{}\" ends at the same time in each.",
                           start, meetingPoint);
    }
    if (origins.front() == 0) {
        return start + ". Not all of them have the time of day, or their clocks are over a year "
                       "apart, so each "
                       "starts at 0, and times between them mean nothing.";
    }
    return fmt::format(
        "{}, aligned by their hosts' own clocks, which put their starts within {}. Between hosts, "
        "times are off by as much as those clocks are; --align-on corrects that.",
        start, formatTime(std::ranges::max(origins) - std::ranges::min(origins)));
}

/// Returns the number that its first series got.
std::uint32_t appendTables(Trace& merged, const Trace& part) {
    const auto processes = static_cast<std::uint32_t>(merged.processes.size()),
               tracks = static_cast<std::uint32_t>(merged.tracks.size()),
               series = static_cast<std::uint32_t>(merged.series.size());
    merged.processes.insert(merged.processes.end(), part.processes.begin(), part.processes.end());
    for (const auto& device : part.devices) {
        merged.devices.emplace_back(device).process += processes;
    }
    for (const auto& track : part.tracks) {
        merged.tracks.emplace_back(track).process += processes;
    }
    for (const auto& each : part.series) {
        merged.series.emplace_back(each.withoutEvents()).track += tracks;
    }
    return series;
}

void appendRecording(Recording& merged, const NamedSession& part) {
    const Recording& recording = part.session.recording;
    merged.complete = merged.complete && recording.complete;
    if (merged.exitStatus == 0) {
        merged.exitStatus = recording.exitStatus;
    }
    for (const auto& note : recording.notes) {
        merged.notes.push_back(part.name + ": " + note);
    }
}

/// Only runs that all of them have add up to a run of the whole.
std::vector<RunTimes> addRepeats(const std::vector<NamedSession>& parts) {
    std::vector<RunTimes> sums(parts.front().session.repeats.size());
    for (const auto& [name, session] : parts) {
        sums.resize(std::min(sums.size(), session.repeats.size()));
        for (std::size_t run = 0; run < sums.size(); ++run) {
            for (const auto& [kernel, time] : session.repeats[run]) {
                sums[run][kernel].launches += time.launches;
                sums[run][kernel].total += time.total;
            }
        }
    }
    return sums;
}

} // namespace

void mergeSessions(std::vector<NamedSession> parts, const std::string& meetingPoint,
                   const fs::path& path) {
    const auto origins = findOrigins(parts, meetingPoint);
    const Nanoseconds first = std::ranges::min(origins);
    const Recording& model = parts.front().session.recording;
    Session merged{{.command = {.arguments = model.command.arguments},
                    .recordedAt = model.recordedAt,
                    .recordedBy = model.recordedBy,
                    .notes = {describeAlignment(parts, origins, meetingPoint)},
                    .origin = meetingPoint.empty() ? first : 0}};
    merged.repeats = addRepeats(parts);

    TraceWriter writer(path);
    const auto add = [&](const Event& event) {
        if (!writer.add(event)) {
            fail("The files' events lie more than two years apart, and cannot share a time axis.");
        }
    };
    std::vector<std::tuple<Nanoseconds, std::uint32_t, LaunchId>> launches;
    for (std::uint32_t index = 0; index < parts.size(); ++index) {
        Session& session = parts[index].session;
        const auto firstSeries = appendTables(writer.trace(), session.trace);
        for (auto& event : session.trace.events) {
            event.start += origins[index] - first;
            event.end += origins[index] - first;
            event.series += firstSeries;
            if (const LaunchId id = session.trace.idOf(event); session.trace.hasLaunch(id)) {
                launches.emplace_back(event.start, index, id);
            } else {
                add(event);
            }
        }
        appendRecording(merged.recording, parts[index]);
        merged.sources.merge(session.sources);
    }
    std::ranges::sort(launches);
    for (LaunchId id = 0; const auto& [start, index, oldId] : launches) {
        add(parts[index].session.trace.launch(oldId));
        ++id;
        if (auto profile = parts[index].session.profiles.extract(oldId)) {
            (merged.profiles[id] = std::move(profile.mapped())).launch = id;
        }
    }
    writer.finish();
    merged.trace = std::move(writer.trace());
    writeAnalysis(path, merged);
}

} // namespace wg
