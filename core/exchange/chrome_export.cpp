#include "core/exchange/chrome_export.h"

#include "core/exchange/chrome_categories.h"
#include "core/session/event_set.h"
#include "core/session/gpu_metric_series.h"

#include <nlohmann/json.hpp>

#include <set>
#include <utility>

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

std::string describeTrack(const Track& track) {
    std::string plain = "Other";
    if (track.lane != 0) {
        plain = fmt::format("{} {}", track.device < 0 ? "Thread" : "Stream", track.lane);
    }
    if (track.name.empty()) {
        return plain;
    }
    return fmt::format("{} ({})", track.name, plain);
}

/// What all events of a series start with, up to the middle of their arguments. Empty if they are
/// not exported.
std::string startOfEvents(const Series& series, const Track& track) {
    const auto* const category =
        std::ranges::find(chromeCategories, series.kind, &ChromeCategory::kind);
    const bool followsFromOthers =
        !isFromSampler(series.kind) && (series.kind > lastEventKind || series.isDerived());
    if (category == chromeCategories.end() || followsFromOthers) {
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

/// Viewers drop an event that overlaps another on its thread without lying within it, so such
/// events of a track go to further threads.
class Nesting {
public:
    /// Which thread the event goes to, from 0. Events come in order.
    std::size_t threadFor(const Event& event) {
        constexpr std::size_t mostThreads = 256;
        for (std::size_t thread = 0;; ++thread) {
            if (thread == openEnds_.size()) {
                openEnds_.emplace_back();
            }
            auto& ends = openEnds_[thread];
            while (!ends.empty() && ends.back() <= event.start) {
                ends.pop_back();
            }
            if (ends.empty() || event.end <= ends.back() || thread + 1 == mostThreads) {
                ends.push_back(event.end);
                return thread;
            }
        }
    }

private:
    std::vector<std::vector<Nanoseconds>> openEnds_; ///< For each thread, the innermost last.
};

/// Writes track after track, so it needs no memory for the events.
class ChromeWriter {
public:
    ChromeWriter(const Trace& trace, GzipFile& file) : trace_(trace), file_(file) {}

    void writeAll(Nanoseconds origin) {
        std::vector<std::vector<SeriesId>> seriesOfTrack(trace_.tracks.size());
        std::map<std::uint32_t, std::vector<SeriesId>> samplesOfTrack;
        for (const auto& series : trace_.series) {
            starts_.push_back(startOfEvents(series, trace_.tracks[series.track]));
            if (isFromSampler(series.kind)) {
                samplesOfTrack[series.track].push_back(starts_.size() - 1);
            } else if (!starts_.back().empty()) {
                seriesOfTrack[series.track].push_back(starts_.size() - 1);
            }
        }
        writeHead(origin);
        for (const auto& track : trace_.tracks) {
            tids_[pidOf(track)].insert(track.lane);
        }
        // An arrow from a call to its work is written with the work, and needs the call's thread.
        for (const bool onTheHost : {true, false}) {
            for (std::size_t id = 0; id < trace_.tracks.size(); ++id) {
                if ((trace_.tracks[id].device < 0) == onTheHost) {
                    writeTrack(trace_.tracks[id], EventSet(trace_, seriesOfTrack[id]));
                }
            }
        }
        writeGpuMetrics();
        // On threads of their own, as they do not nest with calls and ranges.
        for (const auto& [id, samples] : samplesOfTrack) {
            Track track = trace_.tracks[id];
            track.name = fmt::format("Samples of {} {}", track.name.empty() ? "thread" : track.name,
                                     track.lane);
            track.lane = claim(tids_[pidOf(track)], track.lane);
            writeTrack(track, EventSet(trace_, samples));
        }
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

    void writeTrack(const Track& track, const EventSet& events) {
        Nesting nesting;
        std::vector<std::uint32_t> tids;
        for (const Event& event : events.inOrder()) {
            const std::size_t thread = nesting.threadFor(event);
            if (thread == tids.size()) {
                tids.push_back(nameThread(track, tids.empty()));
            }
            if (thread > 0 && isCall(event.kind)) {
                displacedCalls_[{event.series, event.start}] = tids[thread];
            }
            const std::string place = placeOf(track, tids[thread], event.start);
            const bool isTransfer =
                event.kind == EventKind::Copy || event.kind == EventKind::Memset;
            write(fmt::format(R"({},"correlation":{},"{}":{}}},{},"dur":{}}})",
                              starts_[event.series], event.correlation,
                              isTransfer ? "bytes" : "value", event.payload, place,
                              microseconds(event.duration())));
            if (const auto call = event.call()) {
                writeFlow(placeOf(*call), place);
            }
        }
    }

    /// A viewer draws each argument of a counter, and holds its value until the next. What only our
    /// importer needs lies outside the arguments.
    void writeGpuMetrics() {
        const EventSet levels(trace_,
                              [](const Series& series) { return gpuMetricOf(series) != nullptr; });
        for (const Event& event : levels.inOrder()) {
            const GpuMetricKind& kind = *gpuMetricOf(trace_.seriesOf(event));
            const Track& track = trace_.trackOf(event);
            write(fmt::format(R"({{"ph":"C","cat":"gpu_metric","name":"{}",{},"args":{{"{}":{}}},)"
                              R"("metric":"{}","device":{},"dur":{},"level":{}}})",
                              kind.title, placeOf(track, 0, event.start), kind.unit.symbol,
                              kind.valueOf(static_cast<double>(event.level())), kind.key,
                              track.device, microseconds(event.duration()), event.level()));
        }
    }

    std::uint32_t nameThread(const Track& track, bool isFirst) {
        const auto tid = isFirst ? track.lane : claim(tids_[pidOf(track)], track.lane);
        Json args{{"name", describeTrack(track)}, {"given name", track.name}};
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

    std::string placeOf(const Track& track, std::uint32_t tid, Nanoseconds time) const {
        return fmt::format(R"("pid":{},"tid":{},"ts":{})", pidOf(track), tid, microseconds(time));
    }

    std::string placeOf(const Call& call) const {
        const Track& track = trace_.tracks[trace_.series[call.series].track];
        const auto displaced = displacedCalls_.find({call.series, call.time.start});
        const std::uint32_t tid =
            displaced == displacedCalls_.end() ? track.lane : displaced->second;
        return placeOf(track, tid, call.time.start);
    }

    void writeFlow(const std::string& from, const std::string& to) {
        ++flows_;
        write(fmt::format(R"({{"ph":"s","cat":"ac2g","name":"ac2g","id":{},{}}})", flows_, from));
        write(fmt::format(R"({{"ph":"f","cat":"ac2g","name":"ac2g","bp":"e","id":{},{}}})", flows_,
                          to));
    }

    const Trace& trace_;
    GzipFile& file_;
    std::string_view separator_ = "\n";
    std::vector<std::string> starts_;                             ///< By series.
    std::map<std::pair<std::uint32_t, int>, std::uint32_t> pids_; ///< By process and device.
    std::map<std::uint32_t, std::set<std::uint32_t>> tids_;       ///< Those taken, by pid.
    /// The few calls that are not on their track's first thread, by series and start.
    std::map<std::pair<SeriesId, Nanoseconds>, std::uint32_t> displacedCalls_;
    std::uint64_t flows_ = 0;
};

} // namespace

void exportChromeTrace(const Session& session, GzipFile& file) {
    ChromeWriter(session.trace, file).writeAll(session.recording.origin);
}

} // namespace wg
