// Chrome's trace format, as torch.profiler, XLA and chrome_export.cpp write it.
#include "core/base/gpu_metrics.h"
#include "core/base/text.h"
#include "core/exchange/chrome_categories.h"
#include "core/exchange/chrome_fields.h"
#include "core/exchange/importers.h"
#include "core/exchange/torch_origins.h"
#include "core/exchange/xla_events.h"

#include <algorithm>
#include <set>

namespace wg::chrome {
namespace {

using Item = TraceBuilder::Item;
using Place = TraceBuilder::Place;

/// The row of ranges that have no category.
constexpr std::string_view annotationsRow = "Annotations";

// These bound the memory of ranges that have begun and not ended.
constexpr std::size_t mostOpenRanges = 1 << 20;
constexpr std::size_t longestOpenName = 256;

enum class Phase { Metadata, Complete, Instant, Begin, End, Other };

Phase phaseOf(const JsonRecord& event) {
    const auto letter = event.text("ph");
    if (letter == "X") {
        return Phase::Complete;
    }
    if (letter == "B") {
        return Phase::Begin;
    }
    if (letter == "E") {
        return Phase::End;
    }
    if (letter == "M") {
        return Phase::Metadata;
    }
    const bool isInstant = letter == "i" || letter == "I";
    if (isInstant && event.text("s") != "g") { // a global one belongs to no thread
        return Phase::Instant;
    }
    return Phase::Other;
}

Nanoseconds endOf(const JsonRecord& event, Phase phase, Nanoseconds start) {
    const Nanoseconds duration = phase == Phase::Instant ? 0 : timeOf(event, "dur");
    if (start == noTime || duration == noTime) {
        return noTime;
    }
    return start + duration;
}

/// From a name such as "Memcpy HtoA (Pageable -> Array)". A CUDA array is the device's memory.
std::string_view directionIn(std::string_view name) {
    static const std::map<std::string_view, std::string_view> directions{
        {"HtoD", "HtoD"}, {"HtoA", "HtoD"}, {"DtoH", "DtoH"}, {"AtoH", "DtoH"}, {"DtoD", "DtoD"},
        {"AtoA", "DtoD"}, {"AtoD", "DtoD"}, {"DtoA", "DtoD"}, {"HtoH", "HtoH"}, {"PtoP", "PtoP"}};
    const auto words = split(name, ' ');
    const auto found = directions.find(words.size() > 1 ? words[1] : name);
    if (found == directions.end()) {
        return "other";
    }
    return found->second;
}

LaunchShape shapeOf(const JsonRecord& args) {
    const auto count = [&](std::string_view key, int n = 0) {
        return args.number<std::uint32_t>(key, n);
    };
    const auto shared = count("shared memory");
    const auto dynamic = std::min(count("dynamic shared memory"), shared);
    return {.grid = {count("grid", 0), count("grid", 1), count("grid", 2)},
            .block = {count("block", 0), count("block", 1), count("block", 2)},
            .registers = count("registers per thread"),
            .staticShared = shared - dynamic,
            .dynamicShared = dynamic,
            .localBytes = count("local memory")};
}

DeviceProperties propertiesOf(const JsonRecord& device) {
    constexpr int threadsInWarp = 32;
    return {.major = device.number("computeMajor"),
            .minor = device.number("computeMinor"),
            .multiprocessors = device.number("numSms"),
            .clockKilohertz = device.number("clockKilohertz"),
            .memoryBytes = device.number("totalGlobalMem"),
            .memoryBytesPerSecond = device.number("memoryBytesPerSecond"),
            .l2Bytes = device.number("l2CacheSize"),
            .copyEngines = device.number("asyncEngineCount"),
            .warpsPerMultiprocessor = device.number("maxThreadsPerMultiprocessor") / threadsInWarp,
            .registersPerMultiprocessor = device.number("regsPerMultiprocessor"),
            .sharedPerMultiprocessor = device.number("sharedMemPerMultiprocessor"),
            .threadsPerBlock = device.number("maxThreadsPerBlock"),
            .registersPerBlock = device.number("regsPerBlock"),
            .sharedPerBlock = device.number("sharedMemPerBlock")};
}

/// PyTorch's are like "thread 25772 (python)".
std::string_view plainThreadName(std::string_view name) {
    const auto open = name.find('(');
    if (name.starts_with("thread ") && open != std::string_view::npos && name.ends_with(')')) {
        return name.substr(open + 1, name.size() - open - 2);
    }
    return name;
}

class Importer {
public:
    explicit Importer(TraceBuilder& builder)
        : builder_(builder), origins_(std::make_shared<TorchOrigins>(builder.host())) {}

    /// A JsonVisitor.
    void add(std::string_view section, const JsonRecord& own, const JsonRecord& inner) {
        if (section == "traceEvents" || section.empty()) {
            addEvent(own, inner);
        } else if (section == "deviceProperties") {
            Device& device = builder_.devices[own.number<int>("id")];
            device.name = own.text("name");
            device.properties = propertiesOf(own);
        } else if (section == "distributedInfo") {
            rank_ = own.number<int>("rank", 0, -1);
        } else if (section == "baseTimeNanoseconds") {
            builder_.epoch = own.number(section);
        } else if (section == "warpglassProcesses") {
            addOurProcess(own);
        }
    }

    bool sawEvents() const { return sawEvents_; }

    void finish() {
        for (const auto& [place, stack] : open_) {
            for (const auto& range : stack) {
                addOpened(place, range, std::max(range.start, builder_.latest()),
                          event_flags::unfinished);
            }
        }
        if (isOurs_) {
            builder_.recording.recordedBy = "Warpglass";
            return;
        }
        builder_.recording.recordedBy = xla_.isXlasTrace() ? "XLA" : "PyTorch";
        giveGpuWorkToItsProcess();
        builder_.addHostEvents = std::bind_front(&TorchOrigins::finish, origins_);
        if (origins_->isFull()) {
            builder_.recording.notes.emplace_back(
                "The file has so many events that only the first have stacks and operators.");
        }
    }

private:
    struct Opened {
        std::string name;
        Nanoseconds start;
    };

    /// The other tools write one file for each process.
    void giveGpuWorkToItsProcess() {
        const std::int64_t anyHost = hosts_.empty() ? 0 : *hosts_.begin();
        const std::int64_t host = caller_.value_or(anyHost);
        builder_.aliases[gpuProcess] = host;
        builder_.processes[host].pid = host;
        for (auto& [pid, process] : builder_.processes) {
            process.rank = rank_;
        }
    }

    void addOurProcess(const JsonRecord& record) {
        isOurs_ = true;
        builder_.keepsTimes = true;
        const auto id = record.number("id");
        builder_.processes[id] = {.pid = record.number("pid"),
                                  .rank = record.number<int>("rank", 0, -1),
                                  .executable = std::string(record.text("executable")),
                                  .host = std::string(record.text("host"))};
        // "gpus" has three numbers for each: its pid in the trace, the process's number for it, and
        // its id in "deviceProperties".
        constexpr int mostGpus = 1024;
        for (int n = 0; n < 3 * mostGpus && !record.text("gpus", n).empty(); n += 3) {
            const Place gpu{.process = id, .device = record.number<int>("gpus", n + 1)};
            builder_.aliases[record.number("gpus", n)] = id;
            builder_.deviceNumbers[gpu] = record.number<int>("gpus", n + 2);
        }
    }

    void addEvent(const JsonRecord& event, const JsonRecord& args) {
        sawEvents_ = sawEvents_ || !event.text("ph").empty();
        const Phase phase = phaseOf(event);
        if (phase == Phase::Other) {
            origins_->addFlow(event);
            addIfOurGpuMetric(event);
            return;
        }
        if (phase == Phase::Metadata) {
            addName(event, args);
            return;
        }
        Item item{.kind = EventKind::Range,
                  .place = threadOf(event),
                  .name = event.text("name"),
                  .start = timeOf(event, "ts")};
        if (item.name == "[memory]") {
            addMemory(args, item.start);
        } else if (phase == Phase::Begin) {
            beginRange(item);
        } else if (phase == Phase::End) {
            endRange(item);
        } else {
            item.end = endOf(event, phase, item.start);
            addInterval(event.text("cat"), args, item);
        }
    }

    void addIfOurGpuMetric(const JsonRecord& event) {
        const GpuMetricKind* kind = isOurs_ ? findGpuMetric(event.text("metric")) : nullptr;
        if (!kind) {
            return;
        }
        const Nanoseconds start = timeOf(event, "ts");
        builder_.add({.kind = EventKind::Counter,
                      .place = {.process = threadOf(event).process,
                                .device = std::max(0, event.number<int>("device"))},
                      .name = kind->title,
                      .start = start,
                      .end = endOf(event, Phase::Complete, start),
                      .value = event.number("level"),
                      .domain = kind->key});
    }

    void addName(const JsonRecord& event, const JsonRecord& args) {
        Place place = threadOf(event);
        const auto name = trim(args.text("name"));
        if (event.text("name") == "process_name" && !isOurs_) {
            builder_.processes[place.process] = {.pid = place.process,
                                                 .executable = std::string(name)};
            xla_.nameProcess(place.process, name);
        }
        if (event.text("name") == "thread_name") {
            place.device = args.number<int>("device", 0, -1);
            builder_.trackNames[place] = isOurs_ ? args.text("given name") : plainThreadName(name);
        }
    }

    void beginRange(const Item& edge) {
        if (openCount_ == mostOpenRanges) {
            fail("More than {} of its ranges are open at once, which is the limit.",
                 formatCount(mostOpenRanges));
        }
        open_[edge.place].push_back(
            {.name = std::string(firstBytes(edge.name, longestOpenName)), .start = edge.start});
        ++openCount_;
    }

    void endRange(const Item& edge) {
        const auto stack = open_.find(edge.place);
        if (stack == open_.end() || stack->second.empty()) {
            return;
        }
        addOpened(edge.place, stack->second.back(), edge.start, 0);
        stack->second.pop_back();
        --openCount_;
    }

    void addOpened(Place place, const Opened& range, Nanoseconds end, std::uint32_t flags) {
        builder_.add({.kind = EventKind::Range,
                      .place = place,
                      .name = range.name,
                      .start = range.start,
                      .end = end,
                      .flags = flags | event_flags::notNvtx,
                      .domain = annotationsRow});
    }

    /// PyTorch's allocator reports a release as a negative size.
    void addMemory(const JsonRecord& args, Nanoseconds time) {
        constexpr int cudaDeviceType = 1;
        if (args.number("Device Type") != cudaDeviceType) {
            return;
        }
        const auto bytes = std::max(args.number("Bytes"), -INT64_MAX);
        const Place gpu{.process = gpuProcess, .device = args.number<int>("Device Id")};
        if (bytes < 0) {
            builder_.add(releaseItem(gpu, time, -bytes));
        } else {
            builder_.add(allocationItem(gpu, time, bytes));
        }
    }

    void addInterval(std::string_view category, const JsonRecord& args, Item& item) {
        const bool isKept = complete(category, args, item);
        if (!isKept) {
            return;
        }
        if (item.place.device < 0 && hosts_.size() < 2) {
            hosts_.insert(item.place.process);
        }
        if (isCall(item.kind) && !caller_) {
            caller_ = item.place.process;
        }
        if (!isOurs_) {
            origins_->add(item, args);
        }
        builder_.add(item);
    }

    static void putOnRow(Item& item, std::string_view row) {
        item.domain = row;
        item.flags = event_flags::notNvtx;
    }

    /// Gives the item its kind and what goes with that. This and the next two return whether the
    /// event is to be kept.
    bool complete(std::string_view category, const JsonRecord& args, Item& item) {
        if (category.empty()) {
            return completeUncategorised(args, item);
        }
        return completeByCategory(category, args, item);
    }

    bool completeUncategorised(const JsonRecord& args, Item& item) {
        const auto reading = xla_.complete(args, item);
        if (reading == XlaEvents::Reading::Untouched) {
            putOnRow(item, annotationsRow);
        }
        return reading != XlaEvents::Reading::Redundant;
    }

    bool completeByCategory(std::string_view category, const JsonRecord& args, Item& item) const {
        const std::string key = lowerCase(category);
        if (key == "trace") {
            return false; // PyTorch's span of the whole recording
        }
        const auto* const known = std::ranges::find(chromeCategories, key, &ChromeCategory::name);
        if (known == chromeCategories.end()) {
            putOnRow(item, category);
            return true;
        }
        if (known->kind > lastEventKind) {
            return false; // it is worked out again from the other events
        }
        item.kind = known->kind;
        if (known->row.empty()) {
            readArguments(args, item);
        } else {
            putOnRow(item, known->row);
        }
        return true;
    }

    void readArguments(const JsonRecord& args, Item& item) const {
        const bool movesBytes = item.kind == EventKind::Copy || item.kind == EventKind::Memset;
        item.value = args.number(movesBytes ? "bytes" : "value");
        item.correlation = static_cast<std::uint32_t>(args.number("correlation"));
        if (item.kind == EventKind::Kernel) {
            item.shape = shapeOf(args);
        } else if (item.kind == EventKind::Memset) {
            item.name = "Memset";
        } else if (item.kind == EventKind::Copy) {
            if (item.name.find("Pageable") != std::string_view::npos) {
                item.flags = event_flags::pageable;
            }
            item.name = directionIn(item.name);
        }
        if (isOurs_) {
            item.place = ourPlaceOf(args, item);
            item.flags = args.number<std::uint32_t>("flags");
            item.domain = args.text("domain");
        } else {
            item.place = pyTorchsPlaceOf(args, item);
        }
    }

    /// The stream for work, and the GPU's own lane for all else.
    static Place placeOnGpu(const JsonRecord& args, const Item& item, std::int64_t process) {
        // A copy between two GPUs has no "device" but "inDevice". Old traces have only the pid.
        const int implied = args.number<int>("inDevice", 0, static_cast<int>(item.place.process));
        Place place{.process = process,
                    .device = std::max(args.number<int>("device", 0, implied), 0)};
        if (isGpuWork(item.kind)) {
            place.lane = args.number<std::uint32_t>("stream", 0, item.place.lane);
        }
        return place;
    }

    static Place pyTorchsPlaceOf(const JsonRecord& args, const Item& item) {
        if (isGpuWork(item.kind) || item.kind == EventKind::Synchronization) {
            return placeOnGpu(args, item, gpuProcess);
        }
        if (item.kind == EventKind::Overhead) {
            return {.process = gpuProcess};
        }
        return item.place;
    }

    static Place ourPlaceOf(const JsonRecord& args, const Item& item) {
        Place place = item.place;
        if (isGpuWork(item.kind) || !args.text("device").empty()) {
            place = placeOnGpu(args, item, item.place.process);
        }
        // An event that overlaps another was exported on a further tid, and names its real one.
        place.lane = args.number<std::uint32_t>("thread", 0, place.lane);
        return place;
    }

    TraceBuilder& builder_;
    XlaEvents xla_;
    std::shared_ptr<TorchOrigins> origins_; ///< The builder needs it after we are gone.
    std::map<Place, std::vector<Opened>> open_;
    std::size_t openCount_ = 0;
    std::set<std::int64_t> hosts_;       ///< The first two processes that have host events.
    std::optional<std::int64_t> caller_; ///< The first process that called CUDA.
    int rank_ = -1;
    bool isOurs_ = false;
    bool sawEvents_ = false;
};

} // namespace
} // namespace wg::chrome

namespace wg {

void importChromeTrace(GzipFile& file, TraceBuilder& builder) {
    chrome::Importer importer(builder);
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
