// CUPTI's activity records: everything that the timeline shows, but for NVTX.
#include "collector/activity_buffers.h"
#include "collector/activity_translator.h"
#include "collector/blocking_copies.h"
#include "collector/call_stack.h"
#include "collector/collector.h"
#include "collector/flusher.h"
#include "collector/launch_calls.h"
#include "collector/libraries.h"

#include <cupti.h>

namespace wg::collector {
namespace {

const char* callName(CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    const char* name = nullptr;
    WG_CUPTI_TRY(cuptiGetCallbackName, domain, id, &name);
    return name;
}

Nanoseconds cuptiTime() {
    std::uint64_t time = 0;
    WG_CUPTI_TRY(cuptiGetTimestamp, &time);
    return static_cast<Nanoseconds>(time);
}

/// CUPTI 12.9 and 13 were seen to mark their unfinished records, and to give finished ones their
/// final times.
bool isKnownToMarkRecords() {
    constexpr std::uint32_t versionOf12Point9 = 28;
    std::uint32_t version = 0;
    WG_CUPTI(cuptiGetVersion, &version);
    return version >= versionOf12Point9;
}

/// CUPTI times a buffer's records up to the first that is unfinished, and goes on to the next
/// buffer only if threads share them. So a hung kernel holds back nothing if they do, and each
/// record has a buffer to itself.
bool keepsRecordsApart() {
    return Collector::instance().expectsHang() && isKnownToMarkRecords();
}

bool stepToRecord(std::uint8_t* buffer, std::size_t used, CUpti_Activity** record) {
    return WG_CUPTI_TRY(cuptiActivityGetNextRecord, buffer, used, record) == CUPTI_SUCCESS;
}

/// During our flush, which a save follows, small buffers need not each cost a write.
std::atomic<bool> isFlushing = false;

// CUPTI's buffer callbacks take no pointer of ours, and still come while the process exits.
ActivityBuffers& buffers() {
    static auto& all = *new ActivityBuffers(
        stepToRecord, keepsRecordsApart() ? ActivityBuffers::single : ActivityBuffers::large);
    return all;
}

ActivityTranslator& translator() {
    static auto& gate = Collector::instance().gate();
    static auto& one = *new ActivityTranslator(callName, gate.canShut() ? &gate : nullptr);
    return one;
}

void CUPTIAPI provideBuffer(std::uint8_t** buffer, std::size_t* size, std::size_t* maxRecords) {
    *buffer = nullptr;
    guarded([&] { *buffer = buffers().lend(); });
    *size = *buffer ? buffers().size().bytes : 0;
    *maxRecords = *buffer ? buffers().size().records : 0;
}

void CUPTIAPI consumeBuffer(CUcontext context, std::uint32_t stream, std::uint8_t* buffer,
                            std::size_t /*size*/, std::size_t used) {
    guarded([&] {
        std::size_t dropped = 0;
        WG_CUPTI_TRY(cuptiActivityGetNumDroppedRecords, context, stream, &dropped);
        const auto fill = [&](capture::FrameWriter& frames) {
            buffers().takeBack(buffer, used, [&](const CUpti_Activity& record) {
                if (const auto lost = translator().translate(record, frames); !lost.empty()) {
                    frames.add(capture::Loss{1, frames.text(lost)});
                    translator().addToBacklog(record, false, frames);
                }
                return true;
            });
            if (dropped > 0) {
                frames.add(capture::Loss{static_cast<std::uint32_t>(dropped),
                                         frames.text("records that CUPTI dropped")});
            }
        };
        constexpr std::size_t batch = 1 << 16;
        Collector::instance().write(fill, isFlushing ? batch : 0);
    });
}

/// Writes what the program's threads have queued, and the finished records in buffers that CUPTI
/// keeps.
void saveRecords(bool readsLentBuffers, bool isStalled, bool withBacklog) {
    auto& collector = Collector::instance();
    const bool mayBeHeld = !collector.expectsHang();
    collector.writeQueued();
    collector.write([&](capture::FrameWriter& frames) {
        const auto notice = [&](const CUpti_Activity& record) {
            translator().addToBacklog(record, mayBeHeld, frames);
        };
        if (readsLentBuffers) {
            buffers().readLent(
                [&](const CUpti_Activity& record) {
                    const bool taken = translator().translate(record, frames).empty();
                    if (!taken) {
                        notice(record);
                    }
                    return taken;
                },
                notice);
        }
        if (withBacklog) {
            translator().writeBacklog(isStalled && mayBeHeld, frames);
        }
    });
}

AtExit startFlushing() {
    const auto flush = [](bool forced) {
        isFlushing = true;
        guarded([&] {
            WG_CUPTI_TRY(cuptiActivityFlushAll, forced ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
        });
        isFlushing = false;
    };
    const auto save = [readsLentBuffers = isKnownToMarkRecords()](bool isStalled,
                                                                  bool withBacklog) {
        return guarded([&] { saveRecords(readsLentBuffers, isStalled, withBacklog); });
    };
    auto* const flusher =
        new Flusher({flush, save, [] { return Collector::instance().hasLastCall(); }});
    startThread([flusher] { flusher->serveFlushes(); });
    startThread([flusher] { flusher->saveOften(); });
    return [flusher] { flusher->finish(); };
}

void setSwitch(CUpti_ActivityAttribute attribute, bool isOn) {
    std::uint8_t value = isOn ? 1 : 0;
    std::size_t size = sizeof value;
    WG_CUPTI(cuptiActivitySetAttribute, attribute, &size, &value);
}

void configureBuffers() {
    // Or CUPTI clears each buffer on the program's thread.
    setSwitch(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, true);
    // Then no flush waits, but each kernel's times cross the bus, and so wait for the program's
    // copies.
    if (Collector::instance().expectsHang()) {
        setSwitch(CUPTI_ACTIVITY_ATTR_MEM_ALLOCATION_TYPE_HOST_PINNED, true);
    }
    if (keepsRecordsApart()) {
        setSwitch(CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER, false);
    }
    WG_CUPTI(cuptiActivityRegisterCallbacks, provideBuffer, consumeBuffer);
    // Or each full buffer wakes CUPTI's own thread.
    constexpr std::uint32_t millisecondsAnHour = 3'600'000;
    if (keepsRecordsApart()) {
        WG_CUPTI(cuptiActivityFlushPeriod, millisecondsAnHour);
    }
}

/// Many systems refuse these counters, which costs only the unified-memory rows. CUPTI takes them
/// only between the driver's start and the first context.
void traceUnifiedMemory() {
    std::vector<CUpti_ActivityUnifiedMemoryCounterConfig> configs;
    for (const auto kind : {CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD,
                            CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH,
                            CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT}) {
        configs.push_back(
            {CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES, kind, 0, 1});
    }
    if (WG_CUPTI_TRY(cuptiActivityConfigureUnifiedMemoryCounter, configs.data(), configs.size()) ==
        CUPTI_SUCCESS) {
        WG_CUPTI_TRY(cuptiActivityEnable, CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
    }
}

void enterCall(bool isDriver, CUpti_CallbackId id, const CUpti_CallbackData& call) {
    auto& collector = Collector::instance();
    Gate& gate = collector.gate();
    const Nanoseconds now = collector.now();
    if (isDriver && (id == CUPTI_DRIVER_TRACE_CBID_cuProfilerStart ||
                     id == CUPTI_DRIVER_TRACE_CBID_cuProfilerStop)) {
        gate.setProfiling(id == CUPTI_DRIVER_TRACE_CBID_cuProfilerStart, now);
    }
    gate.enterCall(call.correlationId, now);
    if (isDriver && collector.choice().withStacks != 0 && readLaunchCall(id, call.functionParams) &&
        gate.admits(call.correlationId, now)) {
        collector.queue(capture::Event{now, now, 0, EventKind::CallStack, 0, -1, collector.thread(),
                                       call.correlationId},
                        callStack());
    }
    if (isDriver && !collector.expectsHang() && isCopyCall(id)) {
        translator().ownCalls().note({call.correlationId, id, now});
        waitAheadOfCopy(id, call.functionParams);
    }
}

void leaveDriverCall(CUpti_CallbackId id, const CUpti_CallbackData& call) {
    auto& collector = Collector::instance();
    const auto launch = readLaunchCall(id, call.functionParams);
    if (!launch || !collector.gate().canShut() ||
        *static_cast<const CUresult*>(call.functionReturnValue) != CUDA_SUCCESS) {
        return;
    }
    const Nanoseconds now = collector.now();
    translator().ownCalls().note({call.correlationId, id, now});
    if (!launch->isCaptured()) {
        collector.gate().countLaunch(call.correlationId, now);
    }
}

void CUPTIAPI onCallback(void* /*data*/, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                         const void* details) {
    thread_local bool inside = false; // we call the driver too
    if (std::exchange(inside, true)) {
        return;
    }
    guarded([&] {
        if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
            return traceUnifiedMemory();
        }
        const auto& call = *static_cast<const CUpti_CallbackData*>(details);
        if (call.callbackSite == CUPTI_API_ENTER) {
            enterCall(domain == CUPTI_CB_DOMAIN_DRIVER_API, id, call);
        } else if (domain == CUPTI_CB_DOMAIN_DRIVER_API) {
            leaveDriverCall(id, call);
        }
    });
    inside = false;
}

} // namespace

AtExit startTimelinePass() {
    auto& collector = Collector::instance();
    // Being CUPTI's one subscriber also keeps a second profiler in the program from taking our
    // buffers.
    auto* const subscriber = subscribe(onCallback, nullptr);
    WG_CUPTI(cuptiEnableCallback, 1, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
             CUPTI_CBID_RESOURCE_CU_INIT_FINISHED);
    if (collector.choice().withStacks != 0) {
        subscribeToLaunchCalls(subscriber);
    }
    if (!collector.expectsHang()) {
        subscribeToCopies(subscriber);
    }
    if (collector.gate().canShut()) {
        for (const auto domain : {CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_CB_DOMAIN_DRIVER_API}) {
            WG_CUPTI(cuptiEnableDomain, 1, subscriber, domain);
        }
    }
    WG_CUPTI(cuptiSetThreadIdType, CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
    configureBuffers();
    for (const auto kind : {CUPTI_ACTIVITY_KIND_DEVICE, CUPTI_ACTIVITY_KIND_CONTEXT,
                            CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                            CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET,
                            CUPTI_ACTIVITY_KIND_RUNTIME, CUPTI_ACTIVITY_KIND_DRIVER,
                            CUPTI_ACTIVITY_KIND_SYNCHRONIZATION, CUPTI_ACTIVITY_KIND_MEMORY2}) {
        WG_CUPTI(cuptiActivityEnable, kind);
    }
    // Each request for a buffer is recorded as overhead, so with one record to a buffer the
    // requests never end.
    if (!keepsRecordsApart()) {
        WG_CUPTI(cuptiActivityEnable, CUPTI_ACTIVITY_KIND_OVERHEAD);
    }
    // CUDA 13's runtime makes this call at each launch, to tell profilers the kernel's name.
    if constexpr (CUDA_VERSION >= 13000) {
        WG_CUPTI_TRY(cuptiActivityEnableDriverApi, CUPTI_DRIVER_TRACE_CBID_cuKernelGetName, 0);
    }
    collector.startQueueing(cuptiTime);
    return startFlushing();
}

} // namespace wg::collector
