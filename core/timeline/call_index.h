#pragma once

#include "core/session/trace.h"

#include <unordered_map>

namespace wg {

/// Finds the API call that started a piece of GPU work, in O(1). Calls are numbered densely, so it
/// takes about five bytes for each.
class CallIndex {
public:
    explicit CallIndex(const Trace& trace) : trace_(trace) {
        auto page = pages_.end();
        for (EventIndex index = trace.launchCount; index < trace.events.size(); ++index) {
            const Event& call = trace.events[index];
            if (call.correlation == 0 || !isCall(trace.kindOf(call))) {
                continue;
            }
            if (page == pages_.end() || page->first != pageOf(call)) {
                page = pages_.try_emplace(pageOf(call)).first;
            }
            // A driver call within a runtime call has its number too.
            EventIndex& known = page->second[call.correlation % pageSize];
            if (known == 0 || call.start < trace.events[known - 1].start) {
                known = index + 1;
            }
        }
    }

    /// Where the previous search ended. The next is mostly for a neighbour.
    struct Bookmark {
        std::uint64_t page = 0;
        const EventIndex* calls = nullptr;
    };

    /// Null if the call was not recorded.
    const Event* callOf(const Event& piece, Bookmark& bookmark) const {
        if (const auto wanted = pageOf(piece); !bookmark.calls || bookmark.page != wanted) {
            const auto page = pages_.find(wanted);
            if (page == pages_.end()) {
                return nullptr;
            }
            bookmark = {wanted, page->second.data()};
        }
        const EventIndex known = bookmark.calls[piece.correlation % pageSize];
        return known == 0 ? nullptr : &trace_.events[known - 1];
    }

    const Event* callOf(const Event& piece) const {
        Bookmark none;
        return callOf(piece, none);
    }

private:
    static constexpr std::uint32_t pageSize = 64;

    std::uint64_t pageOf(const Event& event) const {
        return std::uint64_t{trace_.trackOf(event).process} << 32 | event.correlation / pageSize;
    }

    const Trace& trace_;
    std::unordered_map<std::uint64_t, std::array<EventIndex, pageSize>> pages_; ///< Indices from 1.
};

} // namespace wg
