#include "core/session/write/host_writer.h"

#include "core/session/event_set.h"
#include "core/session/store/host_store.h"

namespace wg {
namespace {

/// The higher, the better a frame serves as the line of a stack. 0 does not serve.
int worthAsLine(const HostFrame& frame) {
    if (frame.file.empty()) {
        return 0;
    }
    switch (frame.owner) {
    case HostFrame::User: return 3;
    case HostFrame::Package: return 2;
    case HostFrame::System: break;
    }
    return frame.language == HostFrame::Python ? 1 : 0;
}

} // namespace

HostFrameId HostWriter::frame(HostFrame frame) {
    frame.owner = ownerOf(frame);
    return ownedFrame(frame);
}

HostFrameId HostWriter::ownedFrame(const HostFrame& frame) {
    const auto [known, isNew] = frameIds_.try_emplace(frame, catalogue_.frames.size());
    if (isNew) {
        catalogue_.frames.push_back(frame);
    }
    return known->second;
}

HostStackId HostWriter::stack(HostFrameId frame, HostStackId caller) {
    auto& stacks = catalogue_.stacks;
    const auto [known, isNew] =
        stackIds_.try_emplace(std::uint64_t{frame} << 32 | caller, stacks.size());
    if (isNew) {
        HostStack added{.frame = frame, .caller = caller, .line = stacks[caller].line};
        const int worth = worthAsLine(catalogue_.frames[frame]);
        if (worth > 0 && worth >= worthAsLine(catalogue_.frames[added.line])) {
            added.line = frame;
        }
        stacks.push_back(added);
    }
    return known->second;
}

HostOperatorId HostWriter::hostOperator(const HostOperator& called) {
    const auto [known, isNew] = operatorIds_.try_emplace(called, catalogue_.operators.size());
    if (isNew) {
        catalogue_.operators.push_back(called);
    }
    return known->second;
}

void HostWriter::addCall(std::uint32_t process, std::uint32_t correlation,
                         const HostOrigin& origin) {
    if (correlation != 0 && origin.isKnown()) {
        calls_.add({.key = hostCallKey(process, correlation),
                    .stack = origin.stack,
                    .called = origin.called,
                    .forward = origin.forward});
    }
}

void HostWriter::addGraphNode(std::uint32_t process, std::int64_t node, const HostOrigin& origin) {
    if (origin.isKnown()) {
        catalogue_.graphNodes[{process, node}] = origin;
    }
}

HostThreadId HostWriter::addThread(HostThread thread) {
    catalogue_.threads.push_back(std::move(thread));
    return catalogue_.threads.size() - 1;
}

void HostWriter::nameThread(HostThreadId thread, std::string name) {
    catalogue_.threads[thread].name = std::move(name);
}

void HostWriter::addSample(HostThreadId thread, const HostSample& sample) {
    if (isPossible(sample.time)) {
        samples_.add({.thread = thread,
                      .start = sample.time.start,
                      .end = sample.time.end,
                      .stack = sample.stack,
                      .isRunning = sample.isRunning});
    }
}

void HostWriter::addCollection(const GarbageCollection& collection) {
    if (isPossible(collection.time)) {
        catalogue_.collections.push_back(collection);
    }
}

void HostWriter::addTensorPeak(GpuPlace gpu, TensorPeak peak) {
    catalogue_.tensorPeaks[gpu] = std::move(peak);
}

void HostWriter::addSource(const std::string& path, std::string text) {
    catalogue_.sources[path] = std::move(text);
}

void HostWriter::writeTables(sql::Database& database) {
    writeStacks(database);
    writeThreads(database);
    writeTensorPeaks(database);
    writeCalls(database);
    writeSamples(database);
}

void HostWriter::writeStacks(sql::Database& database) const {
    sql::Inserter insertFrame(database, "host_places");
    for (HostFrameId id = 1; id < catalogue_.frames.size(); ++id) {
        const HostFrame& frame = catalogue_.frames[id];
        insertFrame(id, frame.language, frame.owner, frame.function, frame.file, frame.line,
                    frame.module);
    }
    sql::Inserter insertStack(database, "host_tree");
    for (HostStackId id = 1; id < catalogue_.stacks.size(); ++id) {
        const HostStack& stack = catalogue_.stacks[id];
        insertStack(id, stack.frame, stack.caller, stack.line);
    }
    sql::Inserter insertOperator(database, "host_operators");
    for (HostOperatorId id = 1; id < catalogue_.operators.size(); ++id) {
        const HostOperator& called = catalogue_.operators[id];
        insertOperator(id, called.name, called.shapes, called.caller);
    }
    sql::Inserter insertSource(database, "host_sources");
    for (const auto& [path, text] : catalogue_.sources) {
        insertSource(path, sql::Blob{text});
    }
}

void HostWriter::writeThreads(sql::Database& database) const {
    sql::Inserter insertThread(database, "host_threads");
    for (HostThreadId id = 0; id < catalogue_.threads.size(); ++id) {
        const HostThread& thread = catalogue_.threads[id];
        // As a signed number, noProcess is -1.
        insertThread(id, static_cast<std::int32_t>(thread.process), thread.pid, thread.parentPid,
                     thread.number, thread.name);
    }
    sql::Inserter insertCollection(database, "host_collections");
    for (const GarbageCollection& each : catalogue_.collections) {
        insertCollection(each.thread, each.time.start, each.time.end, each.generation,
                         each.collected);
    }
}

void HostWriter::writeTensorPeaks(sql::Database& database) const {
    sql::Inserter insert(database, "host_tensor_holders");
    for (const auto& [gpu, peak] : catalogue_.tensorPeaks) {
        const auto [process, device] = gpu;
        for (const auto& [origin, bytes, blocks] : peak.holders) {
            insert(process, device, peak.time, peak.reserved, origin.stack, origin.called,
                   origin.forward, bytes, blocks);
        }
    }
}

void HostWriter::writeCalls(sql::Database& database) {
    sql::Inserter insertCall(database, "host_calls");
    std::int64_t previous = -1;
    for (auto calls = calls_.drain(); !calls.empty(); calls.pop()) {
        const SpooledCall& call = calls.front();
        if (call.key != previous) {
            insertCall(call.key, call.stack, call.called, call.forward);
        }
        previous = call.key;
    }
    sql::Inserter insertNode(database, "host_graph_nodes");
    for (const auto& [node, origin] : catalogue_.graphNodes) {
        insertNode(node.first, node.second, origin.stack, origin.called, origin.forward);
    }
}

void HostWriter::writeSamples(sql::Database& database) {
    sql::Inserter insert(database, "host_thread_samples");
    for (auto samples = settledSamples_.drain(); !samples.empty(); samples.pop()) {
        const SpooledSample& sample = samples.front();
        insert(sample.thread, sample.end, sample.start, sample.stack, sample.isRunning);
    }
}

void HostWriter::settleSamples(const std::function<void(HostThreadId, const HostSample&)>& visit) {
    std::optional<SpooledSample> open;
    const auto close = [&] {
        if (open) {
            settledSamples_.add(*open);
            visit(open->thread, {.time = {open->start, open->end},
                                 .stack = static_cast<HostStackId>(open->stack),
                                 .isRunning = open->isRunning != 0});
        }
    };
    for (auto samples = samples_.drain(); !samples.empty(); samples.pop()) {
        SpooledSample next = samples.front();
        const bool isSameThread = open && open->thread == next.thread;
        if (isSameThread) {
            next.start = std::max(next.start, open->end);
        }
        if (next.end <= next.start) {
            continue;
        }
        const bool goesOn = isSameThread && open->end == next.start && open->stack == next.stack &&
                            open->isRunning == next.isRunning &&
                            !(next.isRunning != 0 && catalogue_.threads[next.thread].isSampled()) &&
                            isPossible(Interval{open->start, next.end});
        if (goesOn) {
            open->end = next.end;
        } else {
            close();
            open = next;
        }
    }
    close();
}

void HostWriter::writeOriginsOfWork(sql::Database& database, const Trace& trace) {
    const HostTrace& host = hostTraceOf(trace);
    if (!host.hasOrigins()) {
        return;
    }
    const auto write = [&](EventKind kind, std::string_view table, EventId firstId) {
        sql::Inserter insert(database, table);
        const EventSet work(trace, kind);
        for (const Event& event : work.inOrder()) {
            if (const HostOrigin origin = host.originOf(trace, event); origin.isKnown()) {
                insert(event.id - firstId, origin.stack, origin.called, origin.forward);
            }
        }
    };
    write(EventKind::Kernel, "host_launches", 0);
    write(EventKind::Copy, "host_copies", otherEventIds);
}

} // namespace wg
