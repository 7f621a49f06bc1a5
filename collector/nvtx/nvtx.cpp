#include "collector/nvtx/nvtx.h"

#include "collector/collector.h"

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <atomic>
#include <cwchar>
#include <locale>
#include <map>
#include <string>
#include <vector>

namespace wg::collector {
namespace {

using capture::Marker;
using Attributes = const nvtxEventAttributes_t*;

std::atomic<FindCollector> collectorFinder = nullptr;

/// Calls `work(Collector&)` if the process has a collector, and lets nothing escape.
template <class Work>
void withCollector(Work work) noexcept {
    Collector* const collector = collectorFinder.load()();
    if (collector) {
        collector->writer().guarded([&] { work(*collector); });
    }
}

// Texts. NVTX has each function for narrow and for wide characters, and some for attributes.

std::string messageOf(const char* text) {
    return std::string(textOf(text));
}

/// As UTF-8, whatever the program's locale.
std::string messageOf(const wchar_t* text) {
    if (!text) {
        return {};
    }
    constexpr std::size_t mostBytesOfCharacter = 4;
    const std::u32string wide(text, text + std::wcslen(text));
    std::string narrow(mostBytesOfCharacter * wide.size(), '\0');
    auto* const first = reinterpret_cast<char8_t*>(narrow.data());

    using Converter = std::codecvt<char32_t, char8_t, std::mbstate_t>;
    std::mbstate_t state{};
    const char32_t* read = nullptr;
    char8_t* written = first;
    std::use_facet<Converter>(std::locale::classic())
        .out(state, wide.data(), wide.data() + wide.size(), read, first, first + narrow.size(),
             written);
    narrow.resize(written - first);
    return narrow;
}

/// The handle of a domain or a registered string is the address of its text.
std::string textOfHandle(const void* handle) {
    if (!handle) {
        return {};
    }
    return *static_cast<const std::string*>(handle);
}

std::string messageOf(Attributes event) {
    if (!event) {
        return {};
    }
    switch (event->messageType) {
    case NVTX_MESSAGE_TYPE_ASCII: return messageOf(event->message.ascii);
    case NVTX_MESSAGE_TYPE_UNICODE: return messageOf(event->message.unicode);
    case NVTX_MESSAGE_TYPE_REGISTERED: return textOfHandle(event->message.registered);
    default: return {};
    }
}

template <class Char>
const void* makeHandle(const Char* text) {
    const void* handle = nullptr;
    withCollector(
        [&](Collector& collector) { handle = collector.hostEvents().keepText(messageOf(text)); });
    return handle;
}

template <class Char>
const void* registerString(const void* /*domain*/, const Char* text) {
    return makeHandle(text);
}

// Ranges and marks. The low half of a range's id is the number of its markers, or 0 if it is not
// recorded. The high half has these flags.

constexpr nvtxRangeId_t opensGate = 1ULL << 32;
constexpr nvtxRangeId_t isValid = 1ULL << 33; ///< To NVTX, an id of 0 is no range.

nvtxRangeId_t recordBeginning(HostEvents& host, Marker::Edge edge, std::string name,
                              const std::string& domain) {
    nvtxRangeId_t id = isValid;
    const Nanoseconds now = host.now();
    Gate& gate = host.gate();
    if (edge == Marker::Begin && gate.isChosenRange(name, domain)) {
        id |= opensGate;
        gate.crossRange(true, now);
    }
    if (gate.canShut() && !gate.isOpen(now)) {
        return id;
    }
    if (!domain.empty()) {
        name += '\0' + domain;
    }
    const std::uint32_t number = HostEvents::nextMarker();
    host.queue(Marker{.time = now, .edge = edge, .id = number, .thread = host.thread()},
               std::move(name));
    return id | number;
}

void recordFinish(HostEvents& host, nvtxRangeId_t id) {
    const Nanoseconds now = host.now();
    const auto number = static_cast<std::uint32_t>(id);
    if (number != 0) {
        host.queue(
            Marker{.time = now, .edge = Marker::Finish, .id = number, .thread = host.thread()}, {});
    }
    if ((id & opensGate) != 0) {
        host.gate().crossRange(false, now);
    }
}

template <Marker::Edge Edge, class Message>
nvtxRangeId_t begin(const void* domain, Message message) {
    nvtxRangeId_t id = isValid;
    withCollector([&](Collector& collector) {
        id =
            recordBeginning(collector.hostEvents(), Edge, messageOf(message), textOfHandle(domain));
    });
    return id;
}

void finish(const void* /*domain*/, nvtxRangeId_t id) {
    withCollector([&](Collector& collector) { recordFinish(collector.hostEvents(), id); });
}

/// The calling thread's open ranges. Never freed, because destructors of other thread-local objects
/// may still pop.
std::vector<nvtxRangeId_t>& stackOf(const void* domain) {
    thread_local auto& stacks = *new std::map<const void*, std::vector<nvtxRangeId_t>>;
    return stacks[domain];
}

/// Returns the new range's depth, from 0.
template <class Message>
int push(const void* domain, Message message) {
    auto& stack = stackOf(domain);
    stack.push_back(begin<Marker::Begin>(domain, message));
    return static_cast<int>(stack.size()) - 1;
}

/// Returns the ended range's depth, or -1 if none is open.
int pop(const void* domain) {
    auto& stack = stackOf(domain);
    if (stack.empty()) {
        return -1;
    }
    finish(domain, stack.back());
    stack.pop_back();
    return static_cast<int>(stack.size());
}

// Names.

template <class Char>
void nameThread(std::uint32_t thread, const Char* name) {
    withCollector([&](Collector& collector) {
        collector.hostEvents().queue(capture::Naming{.device = -1, .lane = thread},
                                     messageOf(name));
    });
}

template <class Char>
void nameStream(CUstream stream, const Char* name) {
    withCollector([&](Collector& collector) {
        HostEvents& host = collector.hostEvents();
        if (!host.isTracingCuda()) {
            return;
        }
        std::uint32_t id = 0;
        const bool isKnown = collector.cuda().cupti.getStreamIdEx.succeeds(nullptr, stream, 0, &id);
        if (isKnown) {
            host.queue(capture::Naming{.device = 0, .lane = id}, messageOf(name));
        }
    });
}

// The client's tables.

/// `Function`, for the older half of NVTX, whose functions take no domain.
template <auto Function, class... Arguments>
auto inDefaultDomain(Arguments... arguments) {
    return Function(nullptr, arguments...);
}

/// One of a client's tables of functions. A client may lack a table, or the later entries of one.
class FunctionTable {
public:
    FunctionTable(const NvtxExportTableCallbacks& client, NvtxCallbackModule module) {
        const bool exists = client.GetModuleFunctionTable(module, &table_, &lastId_) != 0;
        if (!exists) {
            table_ = nullptr;
        }
    }

    template <class Function>
    void set(unsigned id, Function* function) const {
        if (table_ && id <= lastId_ && table_[id]) {
            *table_[id] = reinterpret_cast<NvtxFunctionPointer>(function);
        }
    }

    /// The three functions of the default domain that take a `Message`.
    template <class Message>
    void setEvents(unsigned markId, unsigned startId, unsigned pushId) const {
        set(markId, &inDefaultDomain<begin<Marker::Instant, Message>, Message>);
        set(startId, &inDefaultDomain<begin<Marker::Begin, Message>, Message>);
        set(pushId, &inDefaultDomain<push<Message>, Message>);
    }

private:
    NvtxFunctionTable table_ = nullptr;
    unsigned lastId_ = 0;
};

void fillDefaultDomain(const FunctionTable& table) {
    table.setEvents<const char*>(NVTX_CBID_CORE_MarkA, NVTX_CBID_CORE_RangeStartA,
                                 NVTX_CBID_CORE_RangePushA);
    table.setEvents<const wchar_t*>(NVTX_CBID_CORE_MarkW, NVTX_CBID_CORE_RangeStartW,
                                    NVTX_CBID_CORE_RangePushW);
    table.setEvents<Attributes>(NVTX_CBID_CORE_MarkEx, NVTX_CBID_CORE_RangeStartEx,
                                NVTX_CBID_CORE_RangePushEx);
    table.set(NVTX_CBID_CORE_RangeEnd, &inDefaultDomain<finish, nvtxRangeId_t>);
    table.set(NVTX_CBID_CORE_RangePop, &inDefaultDomain<pop>);
    table.set(NVTX_CBID_CORE_NameOsThreadA, &nameThread<char>);
    table.set(NVTX_CBID_CORE_NameOsThreadW, &nameThread<wchar_t>);
}

void fillDomains(const FunctionTable& table) {
    table.set(NVTX_CBID_CORE2_DomainMarkEx, &begin<Marker::Instant, Attributes>);
    table.set(NVTX_CBID_CORE2_DomainRangeStartEx, &begin<Marker::Begin, Attributes>);
    table.set(NVTX_CBID_CORE2_DomainRangeEnd, &finish);
    table.set(NVTX_CBID_CORE2_DomainRangePushEx, &push<Attributes>);
    table.set(NVTX_CBID_CORE2_DomainRangePop, &pop);
    table.set(NVTX_CBID_CORE2_DomainRegisterStringA, &registerString<char>);
    table.set(NVTX_CBID_CORE2_DomainRegisterStringW, &registerString<wchar_t>);
    table.set(NVTX_CBID_CORE2_DomainCreateA, &makeHandle<char>);
    table.set(NVTX_CBID_CORE2_DomainCreateW, &makeHandle<wchar_t>);
}

void fillStreamNames(const FunctionTable& driver, const FunctionTable& runtime) {
    driver.set(NVTX_CBID_CUDA_NameCuStreamA, &nameStream<char>);
    driver.set(NVTX_CBID_CUDA_NameCuStreamW, &nameStream<wchar_t>);
    runtime.set(NVTX_CBID_CUDART_NameCudaStreamA, &nameStream<char>);
    runtime.set(NVTX_CBID_CUDART_NameCudaStreamW, &nameStream<wchar_t>);
}

} // namespace

bool injectNvtx(void* getExportTable, FindCollector findCollector) {
    const auto exportTableOf = reinterpret_cast<NvtxGetExportTableFunc_t>(getExportTable);
    const auto* client =
        static_cast<const NvtxExportTableCallbacks*>(exportTableOf(NVTX_ETID_CALLBACKS));
    if (!client) {
        return false;
    }
    collectorFinder = findCollector;
    fillDefaultDomain({*client, NVTX_CB_MODULE_CORE});
    fillDomains({*client, NVTX_CB_MODULE_CORE2});
    fillStreamNames({*client, NVTX_CB_MODULE_CUDA}, {*client, NVTX_CB_MODULE_CUDART});
    return true;
}

} // namespace wg::collector
