#include "core/session/write/host_copy.h"

namespace wg {
namespace {

/// The ids that the new session has for each of the old one's.
struct CopiedIds {
    std::vector<HostStackId> stacks{0};
    std::vector<HostOperatorId> operators{0};

    HostOrigin of(const HostOrigin& origin) const {
        return {.stack = stacks[origin.stack],
                .called = operators[origin.called],
                .forward = stacks[origin.forward]};
    }
};

CopiedIds copyStacksAndOperators(const HostCatalogue& from, HostWriter& to) {
    std::vector<HostFrameId> frames{0};
    for (const HostFrame& frame : std::span(from.frames).subspan(1)) {
        frames.push_back(to.ownedFrame(frame));
    }
    CopiedIds ids;
    for (const HostStack& stack : std::span(from.stacks).subspan(1)) {
        ids.stacks.push_back(to.stack(frames[stack.frame], ids.stacks[stack.caller]));
    }
    for (HostOperator called : std::span(from.operators).subspan(1)) {
        called.caller = ids.operators[called.caller];
        ids.operators.push_back(to.hostOperator(called));
    }
    return ids;
}

} // namespace

void copyHostTrace(const HostTrace& from, HostWriter& to, std::uint32_t firstProcess,
                   Nanoseconds shift) {
    const CopiedIds ids = copyStacksAndOperators(from, to);
    from.forEachCall([&](std::uint32_t process, std::uint32_t call, const HostOrigin& origin) {
        to.addCall(firstProcess + process, call, ids.of(origin));
    });
    for (const auto& [node, origin] : from.graphNodes) {
        to.addGraphNode(firstProcess + node.first, node.second, ids.of(origin));
    }
    for (auto [gpu, peak] : from.tensorPeaks) {
        const auto [process, device] = gpu;
        peak.time += shift;
        for (TensorHolder& holder : peak.holders) {
            holder.origin = ids.of(holder.origin);
        }
        to.addTensorPeak({firstProcess + process, device}, std::move(peak));
    }
    for (const auto& [path, text] : from.sources) {
        to.addSource(path, text);
    }

    const auto shifted = [shift](Interval time) {
        return Interval{time.start + shift, time.end + shift};
    };
    std::vector<HostThreadId> threads;
    for (HostThread thread : from.threads) {
        if (thread.process != HostThread::noProcess) {
            thread.process += firstProcess;
        }
        const HostThreadId id = to.addThread(std::move(thread));
        from.forEachSample(threads.size(), allTime, [&](const HostSample& sample) {
            to.addSample(id, {.time = shifted(sample.time),
                              .stack = ids.stacks[sample.stack],
                              .isRunning = sample.isRunning});
        });
        threads.push_back(id);
    }
    for (GarbageCollection collection : from.collections) {
        collection.time = shifted(collection.time);
        collection.thread = threads[collection.thread];
        to.addCollection(collection);
    }
}

} // namespace wg
