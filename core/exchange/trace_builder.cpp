#include "core/exchange/trace_builder.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <cstring>

namespace wg {
namespace {

constexpr Nanoseconds year2001 = 1'000'000'000'000'000'000, latestTime = Nanoseconds{1} << 62;

/// An event as it lies in the file where it waits, with the time that its own file gave it.
struct WaitingEvent {
    Interval time;
    std::int64_t payload = 0;
    SeriesId series = 0;
    std::uint32_t correlation = 0;
};

template <class... Values>
void appendBytes(std::string& key, const Values&... values) {
    static_assert((std::has_unique_object_representations_v<Values> && ...));
    (key.append(reinterpret_cast<const char*>(&values), sizeof values), ...);
}

} // namespace

TraceBuilder::TraceBuilder(fs::path session)
    : path_(std::move(session)), writer_(path_), folder_(path_.string() + "-"),
      waiting_(folder_.path() / "events",
               std::ios::in | std::ios::out | std::ios::trunc | std::ios::binary) {}

std::uint32_t TraceBuilder::seriesOf(const Item& item) {
    std::string_view name = item.name;
    if (item.kind == EventKind::Range) {
        name = withoutCallNumbers(name);
    }
    key_.clear();
    appendBytes(key_, item.kind, item.place, item.flags, item.shape, name.size());
    key_.append(name).append(item.domain);
    Trace& trace = writer_.trace();
    const auto [entry, isNew] = series_.try_emplace(key_, trace.series.size());
    if (!isNew) {
        return entry->second;
    }
    Series series{.kind = item.kind, .flags = item.flags};
    if (item.kind == EventKind::Kernel) {
        series.symbol = item.name;
        series.name = demangle(series.symbol);
        series.shape = item.shape;
    } else {
        series.name = name;
        series.symbol = item.domain;
    }
    keyBytes_ += key_.size() + series.name.size();
    if (keyBytes_ > mostNameBytes) {
        fail("The names of its events take more than {}, which is the limit. Record a shorter run.",
             formatBytes(mostNameBytes));
    }
    series.track = tracks_.try_emplace(item.place, tracks_.size()).first->second;
    trace.series.push_back(std::move(series));
    return entry->second;
}

void TraceBuilder::failToWait() const {
    fail("Cannot write beside {}: {}.", path_.string(), std::strerror(errno));
}

void TraceBuilder::add(const Item& item) {
    if (item.start <= -longestSession || item.end < item.start || item.end > latestTime ||
        item.end - item.start >= longestSession) {
        ++impossible_;
        return;
    }
    const WaitingEvent event{.time = {item.start, item.end},
                             .payload = item.value,
                             .series = seriesOf(item),
                             .correlation = item.correlation};
    if (!waiting_.write(reinterpret_cast<const char*>(&event), sizeof event)) {
        failToWait(); // at once, while errno still has the cause
    }
    Group& group = item.start < longestSession ? nearZero_ : timesOfDay_;
    ++group.count;
    group.earliest = std::min(group.earliest, item.start);
    latest_ = std::max(latest_, item.end);
}

std::map<std::int64_t, std::uint32_t> TraceBuilder::describeTracks() {
    Trace& trace = writer_.trace();
    trace.tracks.resize(tracks_.size());
    std::map<std::int64_t, std::uint32_t> numbers;
    for (const auto& [place, track] : tracks_) {
        const auto id = aliases.contains(place.process) ? aliases[place.process] : place.process;
        const auto [number, isNew] = numbers.try_emplace(id, numbers.size());
        if (isNew) {
            trace.processes.push_back(processes.contains(id) ? processes[id] : Process{id});
        }
        trace.tracks[track] = {number->second, place.device, place.lane, trackNames[place]};
        const auto renumbered = deviceNumbers.find({id, place.device});
        const auto device =
            devices.find(renumbered == deviceNumbers.end() ? place.device : renumbered->second);
        if (place.device >= 0 && device != devices.end() && !trace.deviceOf(trace.tracks[track])) {
            trace.devices.push_back(
                {number->second, place.device, device->second.name, device->second.properties});
        }
    }
    return numbers;
}

Nanoseconds TraceBuilder::timeZero() const {
    // Profilers give a time of 0 to what they could not time, which must not become the start.
    const bool othersAreUntimed = timesOfDay_.count >= nearZero_.count || nearZero_.earliest == 0;
    if (timesOfDay_.count > 0 && othersAreUntimed) {
        return timesOfDay_.earliest;
    }
    if (keepsTimes || count() == 0) {
        return 0;
    }
    return nearZero_.earliest;
}

void TraceBuilder::writeEvents(Nanoseconds zero) {
    if (!waiting_.flush() || !waiting_.seekg(0)) {
        failToWait();
    }
    for (WaitingEvent event; waiting_.read(reinterpret_cast<char*>(&event), sizeof event);) {
        const bool isPossible = writer_.add({.start = event.time.start - zero,
                                             .end = event.time.end - zero,
                                             .payload = event.payload,
                                             .series = event.series,
                                             .correlation = event.correlation});
        if (!isPossible) {
            ++impossible_;
        }
    }
}

void TraceBuilder::finish() {
    const Nanoseconds zero = timeZero();
    const Layout layout{.trace = writer_.trace(), .processes = describeTracks(), .zero = zero};
    writeEvents(zero);
    if (addHostEvents) {
        addHostEvents(layout);
    }
    writer_.finish();
    if (impossible_ > 0) {
        recording.notes.push_back(counted(impossible_, "event has no valid time or size, and is",
                                          "events have no valid time or size, and are") +
                                  " left out.");
    }
    if (std::ranges::none_of(writer_.trace().series, isGpuWork, &Series::kind)) {
        recording.notes.emplace_back("The file holds no kernel, copy or memset.");
    }
    const Nanoseconds origin =
        zero + (zero < year2001 ? std::clamp<Nanoseconds>(epoch, 0, latestTime) : 0);
    recording.origin = origin >= year2001 ? origin : 0;
    if (recording.origin != 0) {
        recording.recordedAt = formatDate(recording.origin);
    }
    writeAnalysis(path_, {recording});
}

} // namespace wg
