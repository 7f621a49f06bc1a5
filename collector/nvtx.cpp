// NVTX without CUPTI. Ranges come before CUDA starts, and before a fork, where CUPTI must not be
// loaded yet.
#include "collector/nvtx.h"

#include "collector/collector.h"
#include "collector/libraries.h"

#include <cupti_activity.h>
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <codecvt>
#include <cwchar>

namespace wg::collector {
namespace {

using capture::Marker;

std::string textOf(const char* text) {
    return text ? text : "";
}

std::string textOf(const wchar_t* text) {
    if (!text) {
        return {};
    }
    const std::u32string wide(text, text + std::wcslen(text));
    std::string narrow(4 * wide.size(), '\0');
    std::mbstate_t state{};
    const char32_t* read = nullptr;
    auto* const first = reinterpret_cast<char8_t*>(narrow.data());
    char8_t* written = first;
    std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic())
        .out(state, wide.data(), wide.data() + wide.size(), read, first, first + narrow.size(),
             written);
    narrow.resize(written - first);
    return narrow;
}

/// The handle of a domain or a registered string is the address of its text.
std::string textOfHandle(const void* handle) {
    return handle ? *static_cast<const std::string*>(handle) : "";
}

template <class Char>
const void* makeHandle(const Char* text) {
    const void* handle = nullptr;
    guarded([&] { handle = Collector::instance().keepText(textOf(text)); });
    return handle;
}

template <class Char>
const void* registerString(const void* /*domain*/, const Char* text) {
    return makeHandle(text);
}

std::string textOf(const nvtxEventAttributes_t* event) {
    switch (event ? event->messageType : NVTX_MESSAGE_UNKNOWN) {
    case NVTX_MESSAGE_TYPE_ASCII: return textOf(event->message.ascii);
    case NVTX_MESSAGE_TYPE_UNICODE: return textOf(event->message.unicode);
    case NVTX_MESSAGE_TYPE_REGISTERED: return textOfHandle(event->message.registered);
    default: return {};
    }
}

/// A range's id holds the number of its markers, which is 0 if it is not recorded, and this flag.
constexpr nvtxRangeId_t opensGate = 1ULL << 32, isValid = 1ULL << 33;

template <Marker::Edge Edge, class Message>
nvtxRangeId_t begin(const void* domainHandle, Message message) {
    nvtxRangeId_t id = isValid;
    guarded([&] {
        auto& collector = Collector::instance();
        const std::string name = textOf(message), domain = textOfHandle(domainHandle);
        const Nanoseconds now = collector.now();
        if (Edge == Marker::Begin && collector.gate().isChosenRange(name, domain)) {
            id |= opensGate;
            collector.gate().crossRange(true, now);
        }
        if (collector.gate().canShut() && !collector.gate().isOpen(now)) {
            return;
        }
        const std::uint32_t number = collector.nextMarker();
        id |= number;
        collector.queue(Marker{now, Edge, number, collector.thread()},
                        domain.empty() ? name : name + '\0' + domain);
    });
    return id;
}

void finish(const void* /*domain*/, nvtxRangeId_t id) {
    guarded([&] {
        auto& collector = Collector::instance();
        const Nanoseconds now = collector.now();
        if (const auto number = static_cast<std::uint32_t>(id)) {
            collector.queue(Marker{now, Marker::Finish, number, collector.thread()}, {});
        }
        if ((id & opensGate) != 0) {
            collector.gate().crossRange(false, now);
        }
    });
}

/// Never freed, because destructors of other thread-local objects may still pop.
std::vector<nvtxRangeId_t>& stackOf(const void* domain) {
    thread_local auto& stacks = *new std::map<const void*, std::vector<nvtxRangeId_t>>;
    return stacks[domain];
}

template <class Message>
int push(const void* domain, Message message) {
    stackOf(domain).push_back(begin<Marker::Begin>(domain, message));
    return static_cast<int>(stackOf(domain).size()) - 1;
}

int pop(const void* domain) {
    auto& stack = stackOf(domain);
    if (stack.empty()) {
        return -1;
    }
    finish(domain, stack.back());
    stack.pop_back();
    return static_cast<int>(stack.size());
}

template <class Char>
void nameThread(std::uint32_t thread, const Char* name) {
    guarded([&] { Collector::instance().queue(capture::Naming{-1, thread}, textOf(name)); });
}

template <class Char>
void nameStream(CUstream stream, const Char* name) {
    guarded([&] {
        std::uint32_t id = 0;
        if (auto& collector = Collector::instance();
            collector.usesCuda() &&
            WG_CUPTI_TRY(cuptiGetStreamIdEx, nullptr, stream, 0, &id) == CUPTI_SUCCESS) {
            collector.queue(capture::Naming{0, id}, textOf(name));
        }
    });
}

template <auto Function, class... Arguments>
auto inDefaultDomain(Arguments... arguments) {
    return Function(nullptr, arguments...);
}

class Module {
public:
    Module(const NvtxExportTableCallbacks& client, NvtxCallbackModule module) {
        if (client.GetModuleFunctionTable(module, &table_, &size_) == 0) {
            table_ = nullptr;
        }
    }

    template <class Function>
    void set(unsigned id, Function* function) const {
        if (table_ && id <= size_ && table_[id]) {
            *table_[id] = reinterpret_cast<NvtxFunctionPointer>(function);
        }
    }

    template <class Message>
    void setEvents(unsigned mark, unsigned start, unsigned pushed) const {
        set(mark, &inDefaultDomain<begin<Marker::Instant, Message>, Message>);
        set(start, &inDefaultDomain<begin<Marker::Begin, Message>, Message>);
        set(pushed, &inDefaultDomain<push<Message>, Message>);
    }

private:
    NvtxFunctionTable table_ = nullptr;
    unsigned size_ = 0;
};

} // namespace

bool injectNvtx(void* getExportTable) {
    const auto* client = static_cast<const NvtxExportTableCallbacks*>(
        reinterpret_cast<NvtxGetExportTableFunc_t>(getExportTable)(NVTX_ETID_CALLBACKS));
    if (!client) {
        return false;
    }
    using Attributes = const nvtxEventAttributes_t*;
    const Module core(*client, NVTX_CB_MODULE_CORE), domains(*client, NVTX_CB_MODULE_CORE2),
        driver(*client, NVTX_CB_MODULE_CUDA), runtime(*client, NVTX_CB_MODULE_CUDART);
    core.setEvents<const char*>(NVTX_CBID_CORE_MarkA, NVTX_CBID_CORE_RangeStartA,
                                NVTX_CBID_CORE_RangePushA);
    core.setEvents<const wchar_t*>(NVTX_CBID_CORE_MarkW, NVTX_CBID_CORE_RangeStartW,
                                   NVTX_CBID_CORE_RangePushW);
    core.setEvents<Attributes>(NVTX_CBID_CORE_MarkEx, NVTX_CBID_CORE_RangeStartEx,
                               NVTX_CBID_CORE_RangePushEx);
    core.set(NVTX_CBID_CORE_RangeEnd, &inDefaultDomain<finish, nvtxRangeId_t>);
    core.set(NVTX_CBID_CORE_RangePop, &inDefaultDomain<pop>);
    core.set(NVTX_CBID_CORE_NameOsThreadA, &nameThread<char>);
    core.set(NVTX_CBID_CORE_NameOsThreadW, &nameThread<wchar_t>);
    domains.set(NVTX_CBID_CORE2_DomainMarkEx, &begin<Marker::Instant, Attributes>);
    domains.set(NVTX_CBID_CORE2_DomainRangeStartEx, &begin<Marker::Begin, Attributes>);
    domains.set(NVTX_CBID_CORE2_DomainRangeEnd, &finish);
    domains.set(NVTX_CBID_CORE2_DomainRangePushEx, &push<Attributes>);
    domains.set(NVTX_CBID_CORE2_DomainRangePop, &pop);
    domains.set(NVTX_CBID_CORE2_DomainRegisterStringA, &registerString<char>);
    domains.set(NVTX_CBID_CORE2_DomainRegisterStringW, &registerString<wchar_t>);
    domains.set(NVTX_CBID_CORE2_DomainCreateA, &makeHandle<char>);
    domains.set(NVTX_CBID_CORE2_DomainCreateW, &makeHandle<wchar_t>);
    driver.set(NVTX_CBID_CUDA_NameCuStreamA, &nameStream<char>);
    driver.set(NVTX_CBID_CUDA_NameCuStreamW, &nameStream<wchar_t>);
    runtime.set(NVTX_CBID_CUDART_NameCudaStreamA, &nameStream<char>);
    runtime.set(NVTX_CBID_CUDART_NameCudaStreamW, &nameStream<wchar_t>);
    return true;
}

} // namespace wg::collector
