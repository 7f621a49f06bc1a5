// Takes the origins of one process's calls and graph nodes from its capture into the session.
#pragma once

#include "core/record/host/stack_import.h"

#include <unordered_set>

namespace wg {

class OriginImport {
public:
    OriginImport(const HostImport& import, const capture::Reader& reader, std::uint32_t process)
        : writer_(import.writer), reader_(reader), stacks_(import, reader), process_(process) {}

    /// Ignores the records that are not about the host.
    void add(const capture::Frame& frame);
    /// A launch ran as this node. Only such nodes are kept.
    void noteLaunchedNode(std::uint64_t node) { launchedNodes_.insert(node); }
    void finish();

    HostOrigin translate(const capture::Origin& origin) const;

private:
    HostOperatorId idOf(capture::OperatorId called) const {
        return called < operators_.size() ? operators_[called] : 0;
    }
    HostOrigin originOfNode(std::uint64_t node) const;

    HostWriter& writer_;
    const capture::Reader& reader_;
    StackImport stacks_;
    std::uint32_t process_;
    std::vector<HostOperatorId> operators_{0};
    std::unordered_map<std::uint64_t, HostOrigin> nodes_;
    std::unordered_map<std::uint64_t, std::uint64_t> originalOfClone_;
    std::unordered_set<std::uint64_t> launchedNodes_;
};

} // namespace wg
