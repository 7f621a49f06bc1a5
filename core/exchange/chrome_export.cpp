#include "core/exchange/chrome_export.h"

#include "core/exchange/chrome_categories.h"
#include "core/timeline/call_index.h"
#include "core/timeline/sorting.h"

#include <nlohmann/json.hpp>

#include <set>

namespace wg {
namespace {

using Json = nlohmann::ordered_json;

std::string print(const Json& json) {
    return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string microseconds(Nanoseconds time) {
    return fmt::format("{}{}.{:03}", time < 0 ? "-" : "", std::abs(time) / 1000,
                       std::abs(time) % 1000);
}

/// The wanted number, or the next that is free.
std::uint32_t claim(std::set<std::uint32_t>& taken, std::uint32_t wanted) {
    if (taken.contains(wanted)) {
        wanted = *taken.rbegin() + 1;
    }
    while (!taken.insert(wanted).second) {
        ++wanted;
    }
    return wanted;
}

Json describeDevice(std::size_t id, const Device& device) {
    const DeviceProperties& p = device.properties;
    return {
        {"id", id},
        {"name", device.name},
        {"computeMajor", p.major},
        {"computeMinor", p.minor},
        {"numSms", p.multiprocessors},
        {"clockKilohertz", p.clockKilohertz},
        {"totalGlobalMem", p.memoryBytes},
        {"memoryBytesPerSecond", p.memoryBytesPerSecond},
        {"l2CacheSize", p.l2Bytes},
        {"asyncEngineCount", p.copyEngines},
        {"maxThreadsPerMultiprocessor", static_cast<std::uint64_t>(p.warpsPerMultiprocessor) * 32},
        {"regsPerMultiprocessor", p.registersPerMultiprocessor},
        {"sharedMemPerMultiprocessor", p.sharedPerMultiprocessor},
        {"maxThreadsPerBlock", p.threadsPerBlock},
        {"regsPerBlock", p.registersPerBlock},
        {"sharedMemPerBlock", p.sharedPerBlock}};
}

/// What all events of a series start with, up to the middle of their arguments. Empty if they are
/// not exported.
std::string startOfEvents(const Series& series, const Track& track) {
    const auto* const category =
        std::ranges::find(chromeCategories, series.kind, &ChromeCategory::kind);
    if (category == chromeCategories.end() || series.kind > lastEventKind) {
        return "";
    }
    Json args{{track.device < 0 ? "thread" : "stream", track.lane}};
    if (track.device >= 0) {
        args["device"] = track.device;
    }
    if (series.flags != 0) {
        args["flags"] = series.flags;
    }
    if (series.kind == EventKind::Range && !series.symbol.empty()) {
        args["domain"] = series.symbol;
    }
    if (const LaunchShape& s = series.shape; series.kind == EventKind::Kernel) {
        args.update({{"grid", {s.grid.x, s.grid.y, s.grid.z}},
                     {"block", {s.block.x, s.block.y, s.block.z}},
                     {"registers per thread", s.registers},
                     {"shared memory", s.staticShared + s.dynamicShared},
                     {"dynamic shared memory", s.dynamicShared},
                     {"local memory", s.localBytes}});
    }
    const std::string text =
        print({{"ph", "X"},
               {"cat", category->name},
               {"name", (series.kind == EventKind::Copy ? "Memcpy " : "") + series.name},
               {"args", args}});
    return text.substr(0, text.size() - 2);
}

class ChromeWriter {
public:
    ChromeWriter(const Session& session, GzipFile& file)
        : trace_(session.trace), file_(file), threadOf_(trace_.events.size()) {
        for (const auto& series : trace_.series) {
            starts_.push_back(startOfEvents(series, trace_.tracks[series.track]));
        }
        writeHead(session.recording.origin);
        std::vector<std::vector<EventIndex>> byTrack(trace_.tracks.size());
        for (EventIndex index = 0; index < trace_.events.size(); ++index) {
            if (!starts_[trace_.events[index].series].empty()) {
                byTrack[trace_.seriesOf(trace_.events[index]).track].push_back(index);
            }
        }
        for (const auto& track : trace_.tracks) {
            tids_[pidOf(track)].insert(track.lane);
        }
        for (std::size_t track = 0; track < byTrack.size(); ++track) {
            writeTrack(trace_.tracks[track], byTrack[track]);
        }
        writeFlows();
        file_.write("\n]}\n");
    }

private:
    std::uint32_t pidOf(const Track& track) const {
        return pids_.at({track.process, std::max(track.device, -1)});
    }

    void write(const std::string& event) {
        file_.write(std::exchange(separator_, ",\n"));
        file_.write(event);
    }

    /// Each GPU of each process is a "process" of its own.
    void writeHead(Nanoseconds origin) {
        std::set<std::uint32_t> taken{0};
        Json processes = Json::array(), devices = Json::array(), names = Json::array();
        const auto name = [&](std::uint32_t pid, const std::string& text) {
            names.push_back(
                {{"ph", "M"}, {"name", "process_name"}, {"pid", pid}, {"args", {{"name", text}}}});
        };
        for (std::uint32_t index = 0; const auto& p : trace_.processes) {
            const auto pid = pids_[{index++, -1}] = claim(taken, p.pid);
            processes.push_back({{"id", pid},
                                 {"pid", p.pid},
                                 {"rank", p.rank},
                                 {"executable", p.executable},
                                 {"host", p.host},
                                 {"gpus", Json::array()}});
            name(pid, (p.rank >= 0 ? fmt::format("Rank {}: ", p.rank) : "") +
                          fs::path(p.executable).filename().string());
        }
        for (const auto& track : trace_.tracks) {
            if (track.device < 0 || pids_.contains({track.process, track.device})) {
                continue;
            }
            const auto pid = pids_[{track.process, track.device}] = claim(taken, 0);
            const Device* device = trace_.deviceOf(track);
            processes[track.process]["gpus"].push_back(
                {pid, track.device, device ? std::ssize(devices) : -1});
            if (device) {
                devices.push_back(describeDevice(devices.size(), *device));
            }
            name(pid, fmt::format("GPU {} of process {}", track.device,
                                  trace_.processes[track.process].pid));
        }
        const std::string head = print({{"schemaVersion", 1},
                                        {"displayTimeUnit", "ns"},
                                        {"baseTimeNanoseconds", origin},
                                        {"warpglassProcesses", processes},
                                        {"deviceProperties", devices}});
        file_.write(head.substr(0, head.size() - 1) + ",\"traceEvents\":[");
        for (const auto& event : names) {
            write(print(event));
        }
    }

    /// Viewers drop an event that overlaps another on its thread without lying within it, so such
    /// events go to further threads.
    void writeTrack(const Track& track, std::vector<EventIndex>& events) {
        constexpr std::size_t mostThreads = 256;
        sortNearlySorted(std::span(events), [&](EventIndex i) {
            return std::pair(trace_.events[i].start, -trace_.events[i].end);
        });
        std::vector<std::pair<std::uint32_t, std::vector<Nanoseconds>>>
            threads; // each with the ends of what is open
        for (const auto index : events) {
            const Event& event = trace_.events[index];
            auto thread = std::ranges::find_if(threads, [&](auto& candidate) {
                auto& ends = candidate.second;
                while (!ends.empty() && ends.back() <= event.start) {
                    ends.pop_back();
                }
                return ends.empty() || event.end <= ends.back() ||
                       &candidate - threads.data() + 1 == mostThreads;
            });
            if (thread == threads.end()) {
                thread = threads.insert(thread, {nameThread(track, threads.empty()), {}});
            }
            thread->second.push_back(event.end);
            threadOf_[index] = thread->first;
            const EventKind kind = trace_.kindOf(event);
            write(fmt::format(R"({},"correlation":{},"{}":{}}},{},"dur":{}}})",
                              starts_[event.series], event.correlation,
                              kind == EventKind::Copy || kind == EventKind::Memset ? "bytes"
                                                                                   : "value",
                              event.value, placeOf(event), microseconds(event.duration())));
        }
    }

    std::uint32_t nameThread(const Track& track, bool isFirst) {
        const auto tid = isFirst ? track.lane : claim(tids_[pidOf(track)], track.lane);
        const std::string plain =
            track.lane == 0
                ? "Other"
                : fmt::format("{} {}", track.device < 0 ? "Thread" : "Stream", track.lane);
        Json args{{"name", track.name.empty() ? plain : fmt::format("{} ({})", track.name, plain)},
                  {"given name", track.name}};
        if (track.device >= 0) {
            args["device"] = track.device;
        }
        write(print({{"ph", "M"},
                     {"name", "thread_name"},
                     {"pid", pidOf(track)},
                     {"tid", tid},
                     {"args", args}}));
        return tid;
    }

    std::string placeOf(const Event& event) const {
        return fmt::format(R"("pid":{},"tid":{},"ts":{})", pidOf(trace_.trackOf(event)),
                           threadOf_[&event - trace_.events.data()], microseconds(event.start));
    }

    void writeFlows() {
        const CallIndex calls(trace_);
        for (std::uint64_t id = 0; const auto& piece : trace_.events) {
            if (const Event* call =
                    isGpuWork(trace_.kindOf(piece)) ? calls.callOf(piece) : nullptr) {
                write(fmt::format(R"({{"ph":"s","cat":"ac2g","name":"ac2g","id":{},{}}})", ++id,
                                  placeOf(*call)));
                write(fmt::format(R"({{"ph":"f","cat":"ac2g","name":"ac2g","bp":"e","id":{},{}}})",
                                  id, placeOf(piece)));
            }
        }
    }

    const Trace& trace_;
    GzipFile& file_;
    std::string_view separator_ = "\n";
    std::vector<std::string> starts_;
    std::map<std::pair<std::uint32_t, int>, std::uint32_t> pids_;
    std::map<std::uint32_t, std::set<std::uint32_t>> tids_;
    std::vector<std::uint32_t> threadOf_;
};

} // namespace

void exportChromeTrace(const Session& session, GzipFile& file) {
    const ChromeWriter writer(session, file);
}

} // namespace wg
