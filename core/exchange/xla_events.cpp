#include "core/exchange/xla_events.h"

#include "core/base/text.h"
#include "core/exchange/chrome_fields.h"

#include <algorithm>
#include <cctype>

namespace wg::chrome {
namespace {

using Item = TraceBuilder::Item;

/// A text of "key:value" pairs between spaces.
class Details {
public:
    explicit Details(std::string_view text) : pairs_(split(text, ' ')) {}

    std::string_view text(std::string_view key) const {
        for (const std::string_view pair : pairs_) {
            if (pair.starts_with(key) && pair.substr(key.size()).starts_with(':')) {
                return pair.substr(key.size() + 1);
            }
        }
        return {};
    }

    template <class Number>
    Number number(std::string_view key) const {
        return leadingNumber<Number>(text(key));
    }

    bool isAsynchronous() const { return text("async") == "1"; }

    Dim3 dim(std::string_view key) const {
        auto parts = split(text(key), ',');
        parts.resize(3);
        return {.x = leadingNumber<std::uint32_t>(parts[0]),
                .y = leadingNumber<std::uint32_t>(parts[1]),
                .z = leadingNumber<std::uint32_t>(parts[2])};
    }

private:
    std::vector<std::string_view> pairs_;
};

void completeKernel(const Details& details, Item& item) {
    item.kind = EventKind::Kernel;
    item.shape = {.grid = details.dim("grid"),
                  .block = details.dim("block"),
                  .registers = details.number<std::uint32_t>("regs"),
                  .staticShared = details.number<std::uint32_t>("static_shared"),
                  .dynamicShared = details.number<std::uint32_t>("dynamic_shared")};
}

std::string_view directionOf(std::string_view eventName) {
    static const std::map<std::string_view, std::string_view> directions{
        {"MemcpyH2D", "HtoD"}, {"MemcpyD2H", "DtoH"}, {"MemcpyD2D", "DtoD"}, {"MemcpyP2P", "PtoP"}};
    const auto found = directions.find(eventName);
    if (found == directions.end()) {
        return "other";
    }
    return found->second;
}

void completeCopy(const Details& details, Item& item) {
    item.kind = EventKind::Copy;
    item.name = directionOf(item.name);
    item.value = details.number<std::int64_t>("size");
    for (const char* side : {"kind_src", "kind_dst", "kind"}) { // older versions have the last
        if (details.text(side) == "pageable") {
            item.flags |= event_flags::pageable;
        }
    }
    if (details.isAsynchronous()) {
        item.flags |= event_flags::asynchronous;
    }
}

void completeMemset(const Details& details, Item& item) {
    item.kind = EventKind::Memset;
    item.name = "Memset";
    item.value = details.number<std::int64_t>("num_bytes");
}

/// As "cuStreamSynchronize" is, and a kernel of cuBLAS or CUTLASS is not.
bool isDriverFunction(std::string_view name) {
    return name.size() > 2 && name.starts_with("cu") &&
           std::isupper(static_cast<unsigned char>(name[2])) != 0;
}

/// XLA does not keep the name of a function that starts work, so it gets that of its family.
std::string_view nameOfCall(const JsonRecord& args, std::string_view eventName) {
    if (isDriverFunction(eventName)) {
        return eventName.substr(0, eventName.find_first_of("_ "));
    }
    const auto copy = args.text("memcpy_details");
    if (!copy.empty()) {
        return Details(copy).isAsynchronous() ? "cuMemcpyAsync" : "cuMemcpy";
    }
    if (!args.text("memset_details").empty()) {
        return "cuMemset";
    }
    return "cuLaunchKernel";
}

bool hasDetails(const JsonRecord& args) {
    return !args.text("kernel_details").empty() || !args.text("memcpy_details").empty() ||
           !args.text("memset_details").empty();
}

} // namespace

void XlaEvents::nameProcess(std::int64_t pid, std::string_view name) {
    constexpr std::string_view gpuMark = "/device:GPU:";
    auto& gpu = gpuOfProcess_[pid];
    if (const auto at = name.find(gpuMark); at != std::string_view::npos) {
        gpu = std::max(0, leadingNumber<int>(name.substr(at + gpuMark.size())));
    }
}

std::optional<int> XlaEvents::gpuOf(const JsonRecord& args, std::int64_t pid) const {
    if (const auto named = gpuOfProcess_.find(pid); named != gpuOfProcess_.end()) {
        return named->second;
    }
    // Without names: only calls say which device they are for, and GPU N has the pid N + 1.
    if (hasDetails(args) && args.text("device_id").empty()) {
        return static_cast<int>(std::clamp<std::int64_t>(pid - 1, 0, INT32_MAX));
    }
    return std::nullopt;
}

XlaEvents::Reading XlaEvents::complete(const JsonRecord& args, Item& item) {
    const std::optional<int> gpu = gpuOf(args, item.place.process);
    if (!gpu && args.text("correlation_id").empty()) {
        return Reading::Untouched;
    }
    if (gpu && !hasDetails(args)) {
        return Reading::Redundant;
    }
    isXlasTrace_ = true;
    item.correlation = static_cast<std::uint32_t>(args.number("correlation_id"));
    if (!gpu) {
        item.kind = EventKind::DriverCall;
        item.name = nameOfCall(args, item.name);
        return Reading::Completed;
    }
    item.place = {.process = gpuProcess, .device = *gpu, .lane = item.place.lane};
    if (const auto kernel = args.text("kernel_details"); !kernel.empty()) {
        completeKernel(Details(kernel), item);
    } else if (const auto copy = args.text("memcpy_details"); !copy.empty()) {
        completeCopy(Details(copy), item);
    } else {
        completeMemset(Details(args.text("memset_details")), item);
    }
    return Reading::Completed;
}

} // namespace wg::chrome
