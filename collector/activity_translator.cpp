#include "collector/activity_translator.h"

#include "core/capture/cupti_words.h"

#include <utility>

namespace wg::collector {
namespace {

using capture::Event;
using capture::FrameWriter;

template <class Record>
const Record& as(const CUpti_Activity& record) {
    return reinterpret_cast<const Record&>(record);
}

std::string_view textOf(const char* text) {
    return text ? text : "";
}

template <class Record>
Event timed(const Record& record, EventKind kind, capture::TextId name) {
    return {.start = static_cast<Nanoseconds>(record.start),
            .end = static_cast<Nanoseconds>(record.end),
            .kind = kind,
            .device = -1,
            .name = name};
}

template <class Record>
Event onStream(const Record& record, EventKind kind, capture::TextId name, std::uint64_t value) {
    Event event = timed(record, kind, name);
    event.value = static_cast<std::int64_t>(value);
    event.device = static_cast<std::int32_t>(record.deviceId);
    event.lane = record.streamId;
    event.correlation = record.correlationId;
    return event;
}

const Event& eventOf(const Event& event) {
    return event; // NOLINT(bugprone-return-const-ref-from-parameter): the caller holds the record
}

const Event& eventOf(const capture::Kernel& kernel) {
    return kernel.event;
}

template <class Record>
Event copyOf(const Record& copy, FrameWriter& frames) {
    Event event = onStream(copy, EventKind::Copy, frames.text(capture::directionOf(copy.copyKind)),
                           copy.bytes);
    if (copy.srcKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE ||
        copy.dstKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE) {
        event.flags |= event_flags::pageable;
    }
    if ((copy.flags & CUPTI_ACTIVITY_FLAG_MEMCPY_ASYNC) != 0) {
        event.flags |= event_flags::asynchronous;
    }
    return event;
}

void addDevice(const CUpti_ActivityDevice5& device, FrameWriter& frames) {
    if (device.isCudaVisible == 0) {
        return;
    }
    const DeviceProperties properties{device.computeCapabilityMajor,
                                      device.computeCapabilityMinor,
                                      device.numMultiprocessors,
                                      device.coreClockRate,
                                      static_cast<std::int64_t>(device.globalMemorySize),
                                      static_cast<std::int64_t>(device.globalMemoryBandwidth) *
                                          1000,
                                      device.l2CacheSize,
                                      device.numMemcpyEngines,
                                      device.maxWarpsPerMultiprocessor,
                                      device.maxRegistersPerMultiprocessor,
                                      device.maxSharedMemoryPerMultiprocessor,
                                      device.maxThreadsPerBlock,
                                      device.maxRegistersPerBlock,
                                      device.maxSharedMemoryPerBlock};
    frames.add(capture::Device{device.id, properties}, textOf(device.name));
}

void addMemory(const CUpti_ActivityMemory4& memory, FrameWriter& frames) {
    if (memory.memoryKind != CUPTI_ACTIVITY_MEMORY_KIND_DEVICE &&
        memory.memoryKind != CUPTI_ACTIVITY_MEMORY_KIND_ARRAY) {
        return;
    }
    const bool allocates =
        memory.memoryOperationType == CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION;
    const auto time = static_cast<Nanoseconds>(memory.timestamp);
    frames.add(Event{time, time, static_cast<std::int64_t>(memory.bytes),
                     allocates ? EventKind::Allocation : EventKind::Release, 0,
                     static_cast<std::int32_t>(memory.deviceId), 0, memory.correlationId,
                     frames.text(allocates ? "Allocation" : "Release")});
}

std::optional<Event> pagingOf(const CUpti_ActivityUnifiedMemoryCounter3& counter,
                              FrameWriter& frames) {
    const auto make = [&](EventKind kind, std::string_view name, std::uint32_t device) {
        Event event = timed(counter, kind, frames.text(name));
        event.value = static_cast<std::int64_t>(counter.value);
        event.device = static_cast<std::int32_t>(device);
        return event;
    };
    switch (counter.counterKind) {
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD:
        return make(EventKind::Migration, "Migration HtoD", counter.dstId);
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH:
        return make(EventKind::Migration, "Migration DtoH", counter.srcId);
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT:
        return make(EventKind::PageFault, "GPU page faults", counter.srcId);
    default: return std::nullopt;
    }
}

/// Version 9 is a prefix of the later ones.
capture::Kernel launchOf(const CUpti_ActivityKernel9& kernel, FrameWriter& frames) {
    const auto count = [](auto value) { return static_cast<std::uint32_t>(value); };
    return {
        onStream(kernel, EventKind::Kernel, frames.text(textOf(kernel.name)), kernel.graphNodeId),
        {{count(kernel.gridX), count(kernel.gridY), count(kernel.gridZ)},
         {count(kernel.blockX), count(kernel.blockY), count(kernel.blockZ)},
         kernel.registersPerThread,
         count(kernel.staticSharedMemory),
         count(kernel.dynamicSharedMemory),
         kernel.localMemoryPerThread}};
}

} // namespace

template <class Record>
std::string_view ActivityTranslator::add(const Record& record, std::string_view unfinished,
                                         FrameWriter& frames) {
    const Event& event = eventOf(record);
    if (gate_ && !gate_->admits(event.correlation, event.start)) {
        return {};
    }
    if (event.start <= 0 || event.end < event.start) {
        return unfinished;
    }
    frames.add(record);
    return {};
}

std::string_view ActivityTranslator::translate(const CUpti_Activity& record, FrameWriter& frames) {
    switch (record.kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        return add(launchOf(as<CUpti_ActivityKernel9>(record), frames), "unfinished kernels",
                   frames);
    case CUPTI_ACTIVITY_KIND_RUNTIME:
        return add(callOf(record, frames), "unfinished API calls", frames);
    case CUPTI_ACTIVITY_KIND_DRIVER: {
        Event call = callOf(record, frames);
        if (const auto interrupted = ownCalls_.find(call.correlation)) {
            if (interrupted->function != as<CUpti_ActivityAPI>(record).cbid) {
                break;
            }
            call.start = std::min(call.start, interrupted->at);
        }
        return add(call, "unfinished API calls", frames);
    }
    case CUPTI_ACTIVITY_KIND_MEMCPY:
        return add(copyOf(as<CUpti_ActivityMemcpy6>(record), frames), "unfinished copies", frames);
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
        return add(copyOf(as<CUpti_ActivityMemcpyPtoP4>(record), frames), "unfinished copies",
                   frames);
    case CUPTI_ACTIVITY_KIND_MEMSET: {
        const auto& memset = as<CUpti_ActivityMemset4>(record);
        return add(onStream(memset, EventKind::Memset, frames.text("Memset"), memset.bytes),
                   "unfinished memsets", frames);
    }
    case CUPTI_ACTIVITY_KIND_SYNCHRONIZATION: {
        const auto& wait = as<CUpti_ActivitySynchronization2>(record);
        if (ownCalls_.find(wait.correlationId)) {
            break;
        }
        Event event =
            timed(wait, EventKind::Synchronization, frames.text(capture::describeWait(wait.type)));
        event.correlation = wait.correlationId;
        if (const auto device = deviceOfContext_.find(wait.contextId);
            device != deviceOfContext_.end()) {
            event.device = device->second;
        }
        return add(event, "unfinished waits", frames);
    }
    case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER: {
        const auto event = pagingOf(as<CUpti_ActivityUnifiedMemoryCounter3>(record), frames);
        return event ? add(*event, "unfinished migrations", frames) : "";
    }
    case CUPTI_ACTIVITY_KIND_OVERHEAD: {
        const auto& overhead = as<CUpti_ActivityOverhead3>(record);
        // Our own thread flushes, and waits out the program's blocking copies. That costs the
        // program nothing.
        if (overhead.overheadKind == CUPTI_ACTIVITY_OVERHEAD_CUPTI_BUFFER_FLUSH) {
            break;
        }
        return add(timed(overhead, EventKind::Overhead,
                         frames.text(capture::describeOverhead(overhead.overheadKind))),
                   "", frames);
    }
    case CUPTI_ACTIVITY_KIND_CONTEXT: {
        const auto& context = as<CUpti_ActivityContext3>(record);
        deviceOfContext_[context.contextId] = static_cast<std::int32_t>(context.deviceId);
        break;
    }
    case CUPTI_ACTIVITY_KIND_DEVICE: addDevice(as<CUpti_ActivityDevice5>(record), frames); break;
    // Past the gate, because the memory in use is the sum of all that came before.
    case CUPTI_ACTIVITY_KIND_MEMORY2: addMemory(as<CUpti_ActivityMemory4>(record), frames); break;
    default: break;
    }
    return {};
}

void ActivityTranslator::addToBacklog(const CUpti_Activity& record, bool mayBeHeld,
                                      FrameWriter& frames) {
    if (record.kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
        return;
    }
    const auto& kernel = as<CUpti_ActivityKernel9>(record);
    if (gate_ && !gate_->admits(kernel.correlationId, 0)) {
        return;
    }
    if (mayBeHeld && backlog_.kernels > 0 && kernel.streamId != backlog_.stream) {
        holdsOtherStreams_ = true;
    }
    ++backlog_.kernels;
    if (kernel.correlationId < backlog_.correlation) {
        backlog_ = {backlog_.kernels, kernel.streamId, kernel.correlationId,
                    frames.text(textOf(kernel.name))};
    }
}

void ActivityTranslator::writeBacklog(bool isStalled, FrameWriter& frames) {
    auto stall = std::exchange(holdsOtherStreams_, false) ? capture::Stall::OtherStream
                                                          : capture::Stall::None;
    if (isStalled) {
        stall = capture::Stall::WaitingCall;
    }
    if (std::exchange(writtenStall_, stall) != stall) {
        frames.add(capture::Stall{stall});
    }
    if (backlog_ != writtenBacklog_) {
        frames.add(backlog_);
    }
    writtenBacklog_ = std::exchange(backlog_, {});
}

Event ActivityTranslator::callOf(const CUpti_Activity& record, FrameWriter& frames) {
    const auto& call = as<CUpti_ActivityAPI>(record);
    const bool isRuntime = record.kind == CUPTI_ACTIVITY_KIND_RUNTIME;
    const auto [name, isNew] =
        callNames_.try_emplace(std::uint64_t{call.cbid} << 1 | (isRuntime ? 1 : 0));
    if (isNew) {
        name->second = frames.text(capture::plainCallName(textOf(callName_(
            isRuntime ? CUPTI_CB_DOMAIN_RUNTIME_API : CUPTI_CB_DOMAIN_DRIVER_API, call.cbid))));
    }
    Event event =
        timed(call, isRuntime ? EventKind::RuntimeCall : EventKind::DriverCall, name->second);
    event.lane = call.threadId;
    event.correlation = call.correlationId;
    event.value = call.returnValue;
    if (capture::isFailure(call.returnValue)) {
        event.flags = event_flags::failed;
    }
    return event;
}

} // namespace wg::collector
