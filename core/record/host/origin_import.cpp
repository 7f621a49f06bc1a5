#include "core/record/host/origin_import.h"

namespace wg {

void OriginImport::add(const capture::Frame& frame) {
    if (const auto call = frame.as<capture::CallOrigin>()) {
        writer_.addCall(process_, call->correlation, translate(call->origin));
    } else if (const auto called = frame.as<capture::OperatorNode>()) {
        const auto [name, shapes] = splitAtZero(reader_.text(called->name));
        operators_.push_back(
            writer_.hostOperator({.name = name, .shapes = shapes, .caller = idOf(called->caller)}));
    } else if (const auto node = frame.as<capture::NodeOrigin>()) {
        nodes_[node->node] = translate(node->origin);
    } else if (const auto clone = frame.as<capture::NodeClone>()) {
        originalOfClone_[clone->node] = clone->original;
    } else {
        stacks_.add(frame);
    }
}

HostOrigin OriginImport::translate(const capture::Origin& origin) const {
    return {.stack = stacks_.idOf(origin.stack),
            .called = idOf(origin.called),
            .forward = stacks_.idOf(origin.forward)};
}

/// That of its first ancestor which has one.
HostOrigin OriginImport::originOfNode(std::uint64_t node) const {
    constexpr int mostGenerations = 64; // and so no end of them in a damaged capture
    HostOrigin origin;
    for (int generation = 0; generation < mostGenerations; ++generation) {
        if (const auto known = nodes_.find(node); known != nodes_.end()) {
            origin = known->second;
        }
        const auto original = originalOfClone_.find(node);
        if (original == originalOfClone_.end()) {
            break;
        }
        node = original->second;
    }
    return origin;
}

void OriginImport::finish() {
    for (const std::uint64_t node : launchedNodes_) {
        writer_.addGraphNode(process_, static_cast<std::int64_t>(node), originOfNode(node));
    }
}

} // namespace wg
