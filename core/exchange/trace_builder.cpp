#include "core/exchange/trace_builder.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <cstring>

namespace wg {
namespace {

constexpr Nanoseconds year2001 = 1'000'000'000'000'000'000, latestTime = Nanoseconds{1} << 62;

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
    key_.clear();
    appendBytes(key_, item.kind, item.place, item.flags, item.shape, item.name.size());
    key_.append(item.name).append(item.domain);
    Trace& trace = writer_.trace();
    const auto [entry, isNew] = series_.try_emplace(key_, trace.series.size());
    if (!isNew) {
        return entry->second;
    }
    const std::string name(item.name),
        shown = item.kind == EventKind::Kernel ? demangle(name) : name;
    keyBytes_ += key_.size() + shown.size();
    if (keyBytes_ > mostNameBytes) {
        fail("The names of its events take more than {}, which is the limit. Record a shorter run.",
             formatBytes(mostNameBytes));
    }
    const auto track = tracks_.try_emplace(item.place, tracks_.size()).first->second;
    trace.series.push_back(
        item.kind == EventKind::Kernel
            ? Series{track, item.kind, item.flags, shown, name, item.shape}
            : Series{track, item.kind, item.flags, name, std::string(item.domain)});
    return entry->second;
}

void TraceBuilder::add(const Item& item) {
    if (item.start <= -longestSession || item.end < item.start || item.end > latestTime ||
        item.end - item.start >= longestSession) {
        ++impossible_;
        return;
    }
    const Event event{item.start, item.end, item.value, seriesOf(item), item.correlation};
    waiting_.write(reinterpret_cast<const char*>(&event), sizeof event);
    Group& group = groups_.at(item.start < longestSession ? 0 : 1);
    group = {group.count + 1, std::min(group.earliest, item.start)};
    latest_ = std::max(latest_, item.end);
}

void TraceBuilder::describeTracks() {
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
}

void TraceBuilder::finish() {
    // Profilers give a time of 0 to what they could not time, which must not become the start.
    const bool isTimeOfDay =
        groups_[1].count > 0 && (groups_[1].count >= groups_[0].count || groups_[0].earliest == 0);
    const Nanoseconds zero = isTimeOfDay                  ? groups_[1].earliest
                             : keepsTimes || count() == 0 ? 0
                                                          : groups_[0].earliest;
    if (!waiting_.flush() || !waiting_.seekg(0)) {
        fail("Cannot write beside {}: {}.", path_.string(), std::strerror(errno));
    }
    describeTracks();
    for (Event event; waiting_.read(reinterpret_cast<char*>(&event), sizeof event);) {
        event.start -= zero;
        event.end -= zero;
        if (!writer_.add(event)) {
            ++impossible_;
        }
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
