// Chrome's trace format, as torch.profiler and chrome_export.cpp write it.
#include "core/base/text.h"
#include "core/exchange/chrome_categories.h"
#include "core/exchange/importers.h"
#include "core/exchange/json_records.h"

#include <cmath>
#include <set>

namespace wg {
namespace {

using Item = TraceBuilder::Item;
using Place = TraceBuilder::Place;

constexpr Nanoseconds noTime = INT64_MIN;

/// Whole microseconds and their fraction are read apart, since a double cannot hold both.
Nanoseconds timeOf(const JsonRecord& event, std::string_view key) {
    const auto text = event.text(key);
    const auto point = std::min(text.find('.'), text.size());
    const bool isPlain = text.find_first_of("eE-") == std::string_view::npos;
    double rest = 0;
    std::from_chars(text.data() + (isPlain ? point : 0), text.data() + text.size(), rest);
    const auto whole = isPlain ? event.number<std::int64_t>(key, 0, -1) : 0;
    constexpr double limit = 4e15;
    if (whole < 0 || static_cast<double>(whole) > limit || !(std::abs(rest) <= limit)) {
        return noTime;
    }
    return whole * 1000 + std::llround(rest * 1000);
}

/// The number in "7" or "stream 7", or else one that stands for the text.
std::uint32_t idOf(std::string_view text) {
    std::int64_t id = 0;
    const auto digits = text.substr(text.starts_with("stream ") ? 7 : 0);
    const bool isNumber =
        std::from_chars(digits.data(), digits.data() + digits.size(), id).ec == std::errc{};
    return static_cast<std::uint32_t>(
        isNumber || text.empty() ? id : std::hash<std::string_view>{}(text) >> 40);
}

std::string_view directionIn(std::string_view name) {
    const auto words = split(name, ' ');
    const auto word = words.size() > 1 ? words[1] : name;
    for (const char* direction :
         {"HtoD", "HtoA", "DtoH", "AtoH", "DtoD", "AtoA", "AtoD", "DtoA", "HtoH", "PtoP"}) {
        if (word == direction) {
            return word == "HtoA"                ? "HtoD"
                   : word == "AtoH"              ? "DtoH"
                   : word.find('A') != word.npos ? "DtoD"
                                                 : direction;
        }
    }
    return "other";
}

LaunchShape shapeOf(const JsonRecord& args) {
    const auto count = [&](std::string_view key, int n = 0) {
        return args.number<std::uint32_t>(key, n);
    };
    const auto dynamic = std::min(count("dynamic shared memory"), count("shared memory"));
    return {{count("grid", 0), count("grid", 1), count("grid", 2)},
            {count("block", 0), count("block", 1), count("block", 2)},
            count("registers per thread"),
            count("shared memory") - dynamic,
            dynamic,
            count("local memory")};
}

class ChromeImporter {
public:
    explicit ChromeImporter(TraceBuilder& builder) : builder_(builder) {}

    void add(std::string_view section, const JsonRecord& own, const JsonRecord& inner) {
        if (section == "traceEvents" || section.empty()) {
            return addEvent(own, inner);
        }
        if (section == "deviceProperties") {
            addDevice(own);
        }
        if (section == "distributedInfo") {
            rank_ = own.number<int>("rank", 0, -1);
        }
        if (section == "baseTimeNanoseconds") {
            builder_.epoch = own.number(section);
        }
        if (section == "warpglassProcesses") {
            addOurProcess(own);
        }
    }

    bool sawEvents() const { return sawEvents_; }

    /// PyTorch gives each GPU a pid of its own, and writes one file for each process.
    void finish() {
        for (auto& [place, stack] : open_) {
            for (const auto& range : stack) {
                addOpened(place, range, std::max(range.start, builder_.latest()),
                          event_flags::unfinished);
            }
        }
        builder_.recording.recordedBy = builder_.keepsTimes ? "Warpglass" : "PyTorch";
        if (builder_.keepsTimes) {
            return;
        }
        const auto host = caller_.value_or(hosts_.empty() ? 0 : *hosts_.begin());
        builder_.aliases[gpuProcess] = host;
        builder_.processes[host].pid = host;
        for (auto& [pid, process] : builder_.processes) {
            process.rank = rank_;
        }
    }

private:
    static constexpr std::int64_t gpuProcess = -1;
    static constexpr std::size_t mostOpen = 1 << 20;

    struct Opened {
        std::string name;
        Nanoseconds start;
    };

    void addDevice(const JsonRecord& record) {
        Device& device = builder_.devices[record.number<int>("id")];
        device.name = record.text("name");
        const auto value = [&](std::string_view key) { return record.number(key); };
        device.properties = {value("computeMajor"),
                             value("computeMinor"),
                             value("numSms"),
                             value("clockKilohertz"),
                             value("totalGlobalMem"),
                             value("memoryBytesPerSecond"),
                             value("l2CacheSize"),
                             value("asyncEngineCount"),
                             value("maxThreadsPerMultiprocessor") / 32,
                             value("regsPerMultiprocessor"),
                             value("sharedMemPerMultiprocessor"),
                             value("maxThreadsPerBlock"),
                             value("regsPerBlock"),
                             value("sharedMemPerBlock")};
    }

    void addOurProcess(const JsonRecord& record) {
        builder_.keepsTimes = true;
        const auto id = record.number("id");
        builder_.processes[id] = {record.number("pid"), record.number<int>("rank", 0, -1), "",
                                  std::string(record.text("executable")),
                                  std::string(record.text("host"))};
        for (int n = 0; !record.text("gpus", n).empty() && n < 3 * 1024; n += 3) {
            builder_.aliases[record.number("gpus", n)] = id;
            builder_.deviceNumbers[{id, record.number<int>("gpus", n + 1)}] =
                record.number<int>("gpus", n + 2);
        }
    }

    void addName(const JsonRecord& event, const JsonRecord& args) {
        const std::int64_t pid = idOf(event.text("pid"));
        const auto name = trim(args.text("name"));
        if (event.text("name") == "process_name" && !builder_.keepsTimes) {
            builder_.processes[pid] = {.pid = pid, .executable = std::string(name)};
        }
        if (event.text("name") != "thread_name") {
            return;
        }
        const Place place{pid, args.number<int>("device", 0, -1), idOf(event.text("tid"))};
        // PyTorch's are like "thread 25772 (python)".
        const auto open = name.find('(');
        builder_.trackNames[place] =
            builder_.keepsTimes ? args.text("given name")
            : name.starts_with("thread ") && open != name.npos && name.ends_with(')')
                ? name.substr(open + 1, name.size() - open - 2)
                : name;
    }

    void addOpened(Place place, const Opened& range, Nanoseconds end, std::uint32_t flags) {
        builder_.add({EventKind::Range, place, range.name, range.start, end, 0, 0,
                      flags | event_flags::notNvtx, "Annotations"});
    }

    void addEdge(bool begins, const Item& item) {
        auto& stack = open_[item.place];
        if (begins) {
            if (++openCount_ > mostOpen) {
                fail("More than {} of its ranges are open at once, which is the limit.",
                     formatCount(mostOpen));
            }
            stack.push_back({std::string(item.name.substr(0, 256)), item.start});
        } else if (!stack.empty()) {
            addOpened(item.place, stack.back(), item.start, 0);
            stack.pop_back();
            --openCount_;
        }
    }

    void addMemory(const JsonRecord& args, Nanoseconds time) {
        constexpr int cuda = 1;
        const auto bytes = std::max(args.number("Bytes"), -INT64_MAX);
        if (args.number("Device Type") != cuda) {
            return;
        }
        builder_.add({bytes < 0 ? EventKind::Release : EventKind::Allocation,
                      {gpuProcess, args.number<int>("Device Id")},
                      bytes < 0 ? "Release" : "Allocation",
                      time,
                      time,
                      std::abs(bytes)});
    }

    void addEvent(const JsonRecord& event, const JsonRecord& args) {
        const auto phase = event.text("ph");
        sawEvents_ = sawEvents_ || !phase.empty();
        if (phase == "M") {
            return addName(event, args);
        }
        const bool isInstant = phase == "i" || phase == "I";
        if (!(phase == "X" || phase == "B" || phase == "E" ||
              (isInstant && event.text("s") != "g"))) {
            return;
        }
        Item item{EventKind::Range,
                  {idOf(event.text("pid")), -1, idOf(event.text("tid"))},
                  event.text("name"),
                  timeOf(event, "ts")};
        if (item.name == "[memory]") {
            return addMemory(args, item.start);
        }
        if (phase == "B" || phase == "E") {
            return addEdge(phase == "B", item);
        }
        const Nanoseconds duration = isInstant ? 0 : timeOf(event, "dur");
        item.end = item.start == noTime || duration == noTime ? noTime : item.start + duration;

        category_ = event.text("cat");
        for (char& c : category_) {
            c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
        }
        const auto* const known =
            std::ranges::find(chromeCategories, category_, &ChromeCategory::name);
        if (category_ == "trace" ||
            (known != chromeCategories.end() && known->kind > lastEventKind)) {
            return;
        }
        item.domain = known != chromeCategories.end() ? known->row
                      : category_.empty()             ? "Annotations"
                                                      : event.text("cat");
        if (known != chromeCategories.end()) {
            item.kind = known->kind;
        }
        item.flags = item.domain.empty() ? 0 : event_flags::notNvtx;
        if (item.domain.empty()) {
            readArguments(args, item);
        }
        if (item.place.device < 0 && hosts_.size() < 2) {
            hosts_.insert(item.place.process);
        }
        if (isCall(item.kind) && !caller_) {
            caller_ = item.place.process;
        }
        builder_.add(item);
    }

    void readArguments(const JsonRecord& args, Item& item) const {
        const bool isOurs = builder_.keepsTimes;
        item.correlation = static_cast<std::uint32_t>(args.number("correlation"));
        item.value =
            args.number(isGpuWork(item.kind) && item.kind != EventKind::Kernel ? "bytes" : "value");
        const bool onGpu =
            isGpuWork(item.kind) || (!isOurs && item.kind == EventKind::Synchronization);
        if (onGpu || (isOurs && !args.text("device").empty())) {
            // A copy between two GPUs has no "device" but "inDevice".
            const int device = args.number<int>(
                "device", 0, args.number<int>("inDevice", 0, static_cast<int>(item.place.process)));
            item.place = {isOurs ? item.place.process : gpuProcess, std::max(device, 0),
                          isGpuWork(item.kind)
                              ? args.number<std::uint32_t>("stream", 0, item.place.lane)
                              : 0};
        }
        if (item.kind == EventKind::Overhead && !isOurs) {
            item.place = {gpuProcess};
        }
        if (item.kind == EventKind::Kernel) {
            item.shape = shapeOf(args);
        }
        if (item.kind == EventKind::Memset) {
            item.name = "Memset";
        }
        if (item.kind == EventKind::Copy) {
            if (item.name.find("Pageable") != std::string_view::npos) {
                item.flags = event_flags::pageable;
            }
            item.name = directionIn(item.name);
        }
        if (!isOurs) {
            return;
        }
        item.place.lane = args.number<std::uint32_t>("thread", 0, item.place.lane);
        item.flags = args.number<std::uint32_t>("flags");
        item.domain = args.text("domain");
    }

    TraceBuilder& builder_;
    std::map<Place, std::vector<Opened>> open_;
    std::size_t openCount_ = 0;
    std::set<std::int64_t> hosts_;
    std::optional<std::int64_t> caller_; ///< The first process that called CUDA.
    std::string category_;
    int rank_ = -1;
    bool sawEvents_ = false;
};

} // namespace

void importChromeTrace(GzipFile& file, TraceBuilder& builder) {
    ChromeImporter importer(builder);
    const std::string fault =
        readJsonRecords(file, [&](std::string_view section, const JsonRecord& own,
                                  const JsonRecord& inner) { importer.add(section, own, inner); });
    if (!fault.empty() && builder.count() == 0) {
        fail("It has no whole event, and {}.", fault);
    }
    if (!importer.sawEvents()) {
        fail(
            "It is JSON, but has no traceEvents. PyTorch writes those with export_chrome_trace().");
    }
    importer.finish();
    builder.recording.complete = fault.empty();
    if (!fault.empty()) {
        builder.recording.notes.push_back(
            fmt::format("Only the start of the file could be read: {}.", fault));
    }
}

} // namespace wg
